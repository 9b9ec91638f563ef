#include "cli/scoring_options.h"

#include "cli/command.h"
#include "cli/model_options.h"

enum { KEY_SPLIT = 700, KEY_PROTOCOL, KEY_IOU, KEY_PRECISION };

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const parts[] = {"all", "train", "val", "test", NULL}; // from PART_NONE
    EvalRequest *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->model;
        state->child_inputs[1] = &request->device;
        return 0;
    case KEY_SPLIT:
        request->part = PART_NONE + option_choice(state, "--split", value, parts);
        request->has_part = true;
        return 0;
    case KEY_PROTOCOL:
        request->protocol = option_choice(state, "--protocol", value, PROTOCOL_NAMES);
        return 0;
    case KEY_IOU:
        request->iou = option_number(state, "--iou", value, LOWEST_IOU, 0.95);
        return 0;
    case KEY_PRECISION:
        request->precision = option_choice(state, "--precision", value, PRECISION_NAMES);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"split", KEY_SPLIT, "PART", 0, "test (the default), val, train or all", 0},
    {"protocol", KEY_PROTOCOL, "NAME", 0,
     "Whose rules: coco (the default), ultralytics (as in YOLOv5 and YOLOv8 papers), "
     "ultralytics-8.4, voc or voc07",
     0},
    {"iou", KEY_IOU, "IOU", 0,
     "How well a detection must fit a fruit to find it, from 0.1 to 0.95 (default: 0.5). With 0.3, "
     "tables give mAP30 in place of mAP50",
     0},
    {"precision", KEY_PRECISION, "TYPE", 0,
     "Detect afresh in fp32, bf16 or int8 (default: the stored detections, made in floats)", 0},
    {0},
};
static const struct argp_child children[] = {
    {.argp = &MODEL_PARSER}, {.argp = &DEVICE_PARSER}, {0}};
const struct argp SCORING_PARSER = {.options = options, .parser = parse, .children = children};
