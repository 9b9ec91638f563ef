#include "tests/reports/scored.h"

void write_labels(int photo, const char *objects)
{
    g_autofree char *path = g_strdup_printf("p/scene%04d.xml", photo);
    g_autofree char *text = g_strdup_printf(
        "<annotation><size><width>128</width><height>128</height></size>%s</annotation>", objects);
    write_text(path, text);
}

void write_coco_truth(int first_photo, int scale)
{
    g_autoptr(json_t) found = json_array();
    json_t *images = json_array();
    static const struct {
        int category, bbox[4];
        double score;
    } each[] = {{7, {10, 10, 20, 20}, 0.9}, {7, {100, 0, 20, 20}, 0.4}, {3, {60, 60, 50, 50}, 0.6}};
    for (int photo = first_photo; photo <= PHOTOS; photo++) {
        g_autofree char *name = g_strdup_printf("C:\\data\\scene%04d.JPG", photo);
        json_array_append_new(images, json_pack("{si ss si si}", "id", photo, "file_name", name,
                                                "width", 128 * scale, "height", 128 * scale));
        for (int i = 0; i < 3 - photo % 2; i++)
            json_array_append_new(found,
                                  json_pack("{si si sf s[iiii]}", "image_id", photo, "category_id",
                                            each[i].category, "score", each[i].score, "bbox",
                                            each[i].bbox[0] * scale, each[i].bbox[1] * scale,
                                            each[i].bbox[2] * scale, each[i].bbox[3] * scale));
    }
    g_autoptr(json_t) truth = json_pack("{so s[{si ss} {si ss}]}", "images", images, "categories",
                                        "id", 7, "name", "Ripe", "id", 3, "name", "unripe");
    cr_assert(!json_dump_file(found, "found.json", 0) && !json_dump_file(truth, "truth.json", 0));
}

void make_scored_dataset(void)
{
    sandbox_enter();
    shell_ok(
        "cit-synth p --count %d --size 128 && mkdir lists && seq -f scene%%04g 1 4 >lists/train.txt"
        " && seq -f scene%%04g 5 6 >lists/val.txt && seq -f scene%%04g 7 18 >lists/test.txt",
        PHOTOS);
    for (int photo = 1; photo <= PHOTOS; photo++)
        write_labels(photo, OBJECT("ripe", 10, 10, 30, 30) OBJECT("unripe", 60, 60, 110, 110));
    write_coco_truth(1, 1);
    shell_ok("cit-ingest p");
}
