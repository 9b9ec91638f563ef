"""Times cit-detect and cit-ingest on a pan over real photos, beside Ultralytics' predict().

Argument: the video's length in seconds, 20 by default. cit's times include its start-up.
"""

import sys
from pathlib import Path

from bench.common import Cit, check, execute, orchard_photos, run_script, scratch

RATE, PACE, COLUMNS = 30, 26, 16  # a view passes in 2.5 s
CLIP_SECONDS = 5
FFMPEG = ("ffmpeg", "-v", "error", "-nostdin")
# A phone's bit rates.
H264 = "-c:v libx264 -preset superfast -b:v 17M"
HDR_HEVC = (
    "-c:v libx265 -preset ultrafast -b:v 10M -pix_fmt yuv420p10le -x265-params log-level=none "
    "-colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67"
)
TO_HLG = (
    ",zscale=tin=bt709:pin=bt709:min=170m:t=arib-std-b67:p=bt2020:m=bt2020nc:npl=203"
    ",format=yuv420p10le"
)


def film(folder: Path, name: str, coding: str, filters: str = "") -> Path:
    """A short clip, since encoding is slow. Noise keeps the decoder as busy as a camera's would."""
    for index, photo in enumerate(orchard_photos("val")[: 4 * COLUMNS : 2]):
        (folder / f"{index}.jpg").write_bytes(photo.read_bytes())
    pan = (
        f"tile={COLUMNS}x2,scale=out_range=tv,format=yuv420p,loop=-1:1,setpts=N/{RATE}/TB,"
        f"crop=1920:1080:x=n*{PACE}:y=100+40*sin(n/4),noise=alls=4:allf=t{filters}"
    )
    options = f"-vf {pan} -r {RATE} -t {CLIP_SECONDS} {coding}".split()
    execute(*FFMPEG, "-i", folder / "%d.jpg", *options, folder / name)
    return folder / name


def repeated(clip: Path, seconds: float) -> Path:
    video = clip.with_stem(f"{clip.stem}-{seconds:g}")
    execute(*FFMPEG, "-stream_loop", -1, "-i", clip, "-t", seconds, "-c", "copy", video)
    return video


def frames_a_second(cit: Cit, title: str, seconds: float, *words: object) -> float:
    speed = seconds * RATE / cit.timed(title, *words)
    print(f"  {'':40} {speed:6.1f} frames/s")
    return speed


def beside_ultralytics(cit: Cit, video: Path, seconds: float) -> None:
    for size in 640, 960:
        options = ("detect", video, "--json", "--size", size)
        ours = frames_a_second(cit, f"cit-detect --size {size}", seconds, *options)
        for runtime in "PyTorch", "ONNXRuntime":
            peer = (sys.executable, "-m", "bench.peers.video", cit.folder, video, "yolo26n")
            theirs = float(execute(*peer, runtime, size).stdout.split()[-1])
            title = f"YOLO26n on {runtime} at {size}"
            print(f"  {title:40} {theirs:6.1f} frames/s; cit is {ours / theirs:.2f}x", flush=True)


def main(length: str = "20") -> None:
    seconds = float(length)
    with scratch() as cit:
        clips = {
            "H.264": film(cit.folder, "h264.mp4", H264),
            "HEVC, 10 bits, HDR": film(cit.folder, "hevc.mov", HDR_HEVC, TO_HLG),
        }
        for coding, clip in clips.items():
            print(f"{seconds:g} s of 1920 x 1080 at {RATE} frames/s, in {coding}")
            video = repeated(clip, seconds)
            speed = frames_a_second(cit, "cit-detect", seconds, "detect", video, "--json")
            check(speed > RATE, "every frame is detected faster than the video plays")
            frames_a_second(cit, "cit-detect --draw", seconds, "detect", video, "--draw", "drawn")
            frames_a_second(cit, "cit-ingest", seconds, "ingest", video)
            if coding == "H.264":
                beside_ultralytics(cit, video, seconds)
        print("Four times as long, for the peak memory")
        cit.timed("cit-detect", "detect", repeated(clips["H.264"], 4 * seconds), "--json")


if __name__ == "__main__":
    run_script(main)
