"""Time cit-tag on 100,000 fruit in 8,000 photos, again, and after one photo is relabelled.

The photos are copies of orchard957's fuller tiles, each made distinct by bytes after its end.
"""

from bench.common import all_orchard_photos, run_script, scratch

PHOTOS, FEWEST_BOXES = 8000, 7


def main() -> None:
    labels = [photo.with_suffix(".xml") for photo in all_orchard_photos()]
    full = [label for label in labels if label.read_text().count("<object>") >= FEWEST_BOXES]
    with scratch() as cit:
        folder = cit.folder
        for index in range(PHOTOS):
            label = full[index % len(full)]
            photo = label.with_suffix(".jpg").read_bytes() + str(index).encode()
            (folder / f"{index}.jpg").write_bytes(photo)
            (folder / f"{index}.xml").write_bytes(label.read_bytes())
        cit.run("ingest", folder)
        cit.timed("first run", "tag")
        cit.timed("second run", "tag")
        edited = folder / "0.xml"
        edited.write_text(edited.read_text().replace("<difficult>0", "<difficult>1", 1))
        cit.timed("one relabelled", "tag")
        result = cit.json("tag")
    print(f"for {result['shares']['occlusion']['estimated']} fruit in {result['photos']} photos")


if __name__ == "__main__":
    run_script(main)
