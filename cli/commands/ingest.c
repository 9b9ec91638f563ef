#include "cli/ingesting.h"
#include "ingest/video_names.h"

enum { KEY_LABELS = 256, KEY_RENAME, KEY_FRAME, KEY_FORGET, KEY_REREAD };

typedef struct {
    GPtrArray *photos, *labels, *renames, *forget;
    LabelFrame frame;
    bool set_frame, reread_classes;
} Options;

static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const frames[] = {"auto", "stored", "upright", NULL};
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_ARG:
        g_ptr_array_add(options->photos, value);
        return 0;
    case KEY_LABELS:
        g_ptr_array_add(options->labels, (char *)option_path(state, "--labels", value));
        return 0;
    case KEY_RENAME:
        g_ptr_array_add(options->renames, value);
        return 0;
    case KEY_FORGET:
        g_ptr_array_add(options->forget, (char *)option_path(state, "--forget", value));
        return 0;
    case KEY_FRAME:
        options->frame = FRAME_UNKNOWN + option_choice(state, "--label-frame", value, frames);
        options->set_frame = true;
        return 0;
    case KEY_REREAD:
        options->reread_classes = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"labels", KEY_LABELS, "PATH", 0,
             "A folder or file of labels kept apart from the photos", 0},
            {"rename-class", KEY_RENAME, "OLD=NEW", 0,
             "Read the class OLD as NEW from now on; label files are not changed", 0},
            {"reread-classes", KEY_REREAD, NULL, 0,
             "Read every YOLO file by the list of class names that is there now, after you have "
             "corrected its order",
             0},
            {"label-frame", KEY_FRAME, "FRAME", 0,
             "For rotated photos whose labels cannot tell: the boxes were drawn on the 'stored' "
             "picture (LabelImg up to 1.8.3) or the 'upright' one; 'auto' withdraws the choice",
             0},
            {"forget", KEY_FORGET, "PATH", 0,
             "Stop scanning a folder; its photos become missing, and keep their tags", 0},
            {0}},
    .parser = parse,
    .args_doc = "[PATH...]",
    .doc = "Bring photos (JPEG, PNG, HEIC, TIFF, WebP, BMP) and their labels (VOC, YOLO, COCO, "
           "LabelMe, CVAT, CSV) into the dataset, and bring every folder that it knows up to date. "
           "From each video it saves the sharp frames that show something new, as photos "
           "in " FRAMES_FOLDER "/. A bad file is named and set aside."
           "\vExample:\n  cit-ingest photos/ --labels annotations/ --rename-class rpie=ripe",
};

static const char *const *ended(GPtrArray *list)
{
    g_ptr_array_add(list, NULL);
    return (const char *const *)list->pdata;
}

static int run(int argc, char **argv)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new(), labels = g_ptr_array_new();
    g_autoptr(GPtrArray) renames = g_ptr_array_new(), forget = g_ptr_array_new();
    Options options = {.photos = photos,
                       .labels = labels,
                       .renames = renames,
                       .forget = forget,
                       .frame = FRAME_UNKNOWN};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    if (photos->len == 0 && !g_file_test(common.db, G_FILE_TEST_EXISTS)) {
        Error error;
        error_set(&error, ERROR_USAGE,
                  "%s: no dataset here yet; name a folder of photos, as in `cit-ingest photos/`",
                  common.db);
        return command_failed(&error);
    }
    const IngestRequest request = {.photos = ended(photos),
                                   .labels = ended(labels),
                                   .forget = ended(forget),
                                   .renames = ended(renames),
                                   .set_frame = options.set_frame,
                                   .frame = options.frame,
                                   .reread_classes = options.reread_classes,
                                   .saves_frames = true};
    return ingest_and_report(&request, common, stdout);
}

const Command ingest_command = {"ingest", 20, "Bring photos and labels in, or up to date", run};
