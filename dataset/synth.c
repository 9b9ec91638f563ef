#include "dataset/synth.h"

#include "base/output_folder.h"
#include "base/parallel.h"
#include "formats/write_labels.h"
#include "image/encode.h"
#include "image/scene.h"

static const char *const classes[] = {"unripe", "ripe"}; // by SceneFruit.ripe

// Any 20 scenes in a row show every subset, roughly in the proportions of the paper's dataset.
static const SceneTheme themes[] = {
    SCENE_LEAFY, SCENE_TOUCHING, SCENE_OVERGROWN, SCENE_CLUSTERED, SCENE_CLEAR,
    SCENE_LEAFY, SCENE_TOUCHING, SCENE_OVERGROWN, SCENE_CLUSTERED, SCENE_LEAFY,
    SCENE_LEAFY, SCENE_TOUCHING, SCENE_OVERGROWN, SCENE_CLUSTERED, SCENE_CLEAR,
    SCENE_LEAFY, SCENE_TOUCHING, SCENE_OVERGROWN, SCENE_LEAFY,     SCENE_BARE,
};

typedef struct {
    SynthSettings settings;
    OutputFolder *folder;
    GPtrArray *names; // each scene's photo and label, in turn
    Scene *scenes;    // without their pictures
} Job;

static bool write_label(const Job *job, int index, Error *error)
{
    const Scene *scene = &job->scenes[index];
    BoxToWrite boxes[SCENE_MAX_FRUIT];
    for (int i = 0; i < scene->fruit_count; i++)
        boxes[i] = (BoxToWrite){.box = scene->fruit[i].box, .class_index = scene->fruit[i].ripe};
    const PhotoToWrite photo = {.path = job->names->pdata[2 * index],
                                .width = job->settings.width,
                                .height = job->settings.height,
                                .boxes = boxes,
                                .box_count = scene->fruit_count};
    g_autoptr(GString) xml = g_string_new(NULL);
    write_voc(xml, &photo, classes);
    return output_folder_write(job->folder, job->names->pdata[2 * index + 1], xml->str, xml->len,
                               error);
}

static bool write_scene(void *context, int index, Error *error)
{
    const Job *job = context;
    Scene *scene = &job->scenes[index];
    Random random = random_stream(job->settings.seed, index);
    const bool rendered = scene_render(scene, job->settings.width, job->settings.height,
                                       themes[index % G_N_ELEMENTS(themes)], &random, error);
    g_autoptr(GBytes) jpeg =
        rendered ? image_encode_jpeg(&scene->image, 88, "Rendered by cit-synth", error) : NULL;
    image_clear(&scene->image);
    return jpeg &&
           output_folder_write(job->folder, job->names->pdata[2 * index],
                               g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error) &&
           write_label(job, index, error);
}

static bool write_fractions(const Job *job, SynthSummary *summary, Error *error)
{
    g_autoptr(GString) csv =
        g_string_new("photo,class,xmin,ymin,xmax,ymax,occlusion,behind_fruit\n");
    *summary = (SynthSummary){0};
    for (int index = 0; index < job->settings.count; index++) {
        for (int i = 0; i < job->scenes[index].fruit_count; i++) {
            const SceneFruit *fruit = &job->scenes[index].fruit[i];
            g_string_append_printf(csv, "%s,%s,%g,%g,%g,%g,%.4f,%.4f\n",
                                   (char *)job->names->pdata[2 * index], classes[fruit->ripe],
                                   fruit->box.xmin, fruit->box.ymin, fruit->box.xmax,
                                   fruit->box.ymax, fruit->behind_foliage, fruit->behind_fruit);
            summary->ripe += fruit->ripe;
            summary->unripe += !fruit->ripe;
        }
    }
    return output_folder_write(job->folder, SYNTH_FRACTIONS_FILE, csv->str, csv->len, error);
}

bool synth_write(const char *folder, SynthSettings settings, SynthSummary *summary,
                 Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 1; i <= settings.count; i++) {
        g_ptr_array_add(names, g_strdup_printf("scene%04d.jpg", i));
        g_ptr_array_add(names, g_strdup_printf("scene%04d.xml", i));
    }
    g_ptr_array_add(names, g_strdup(SYNTH_FRACTIONS_FILE));
    g_autoptr(OutputFolder) output = output_folder_open(folder, SYNTH_LIST, names, error);
    g_autofree Scene *scenes = g_new(Scene, settings.count);
    Job job = {settings, output, names, scenes};
    return output &&
           parallel_run(write_scene, &job, settings.count, "Rendering", progress, error) &&
           write_fractions(&job, summary, error);
}
