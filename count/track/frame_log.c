#include "count/track/frame_log.h"

#include <errno.h>
#include <stdio.h>

struct FrameLog {
    FILE *file;
    int frames, total;
};

void numbered_frame_clear(NumberedFrame *frame)
{
    g_free(frame->found.items);
    g_free(frame->fruit);
}

static bool fail_on_file(Error *error)
{
    return fail_as(error, ERROR_STORAGE, "a temporary file of the fruit's boxes: %s",
                   g_strerror(errno));
}

FrameLog *frame_log_new(Error *error)
{
    const FrameLog log = {.file = tmpfile()};
    return log.file || fail_on_file(error) ? g_memdup2(&log, sizeof log) : NULL;
}

void frame_log_free(FrameLog *log)
{
    fclose(log->file);
    g_free(log);
}

bool frame_log_add(FrameLog *log, const NumberedFrame *frame, Error *error)
{
    fwrite(frame, sizeof *frame, 1, log->file);
    for (int i = 0; i < frame->found.count; i++) {
        fwrite(&frame->found.items[i], sizeof(Detection), 1, log->file);
        fwrite(&frame->fruit[i], sizeof(int), 1, log->file);
    }
    log->frames++;
    return (fflush(log->file) == 0 && !ferror(log->file)) || fail_on_file(error);
}

int frame_log_rewind(FrameLog *log)
{
    rewind(log->file);
    log->total = 0;
    return log->frames;
}

bool frame_log_read(FrameLog *log, const Census *census, NumberedFrame *frame, Error *error)
{
    NumberedFrame head;
    if (fread(&head, sizeof head, 1, log->file) != 1)
        return fail_on_file(error);
    *frame = head;
    frame->found.items = g_new(Detection, head.found.count);
    frame->fruit = g_new(int, head.found.count);
    for (int i = 0; i < head.found.count; i++) {
        int id = 0;
        if (fread(&frame->found.items[i], sizeof(Detection), 1, log->file) != 1 ||
            fread(&id, sizeof id, 1, log->file) != 1)
            return fail_on_file(error);
        frame->fruit[i] = census_number(census, id);
        // Fruit are numbered in the order in which they were first found.
        log->total = MAX(log->total, frame->fruit[i]);
    }
    frame->total = log->total;
    return true;
}
