#include "formats/label_values.h"
#include "tests/support/sandbox.h"

#include <math.h>

#define BOX "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax></bndbox>"
#define OBJECT(inside) "<annotation><object>" inside "</object></annotation>"

static Error error;

static Labels *voc(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return read_voc(bytes, &error);
}

static Labels *yolo(const char *text, const GPtrArray *names)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return read_yolo(bytes, names, 0, &error);
}

static GPtrArray *class_names(const char *text, bool yaml)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return read_class_names(bytes, yaml, &error);
}

// Single quotes stand for double ones.
static GPtrArray *coco(const char *text)
{
    g_autoptr(GBytes) bytes =
        g_bytes_new_take(g_strdelimit(g_strdup(text), "'", '"'), strlen(text));
    return read_coco(bytes, &error);
}

static const LabelBox *only_box(const Labels *labels, const char *class_name, Box wanted)
{
    cr_assert(labels, "%s", error.message);
    cr_assert_eq(labels->boxes->len, 1);
    const LabelBox *box = (const LabelBox *)labels->boxes->data;
    cr_assert_str_eq(box->class_name, class_name);
    cr_assert_gt(box_iou(box->box, wanted), 1 - 1e-9);
    return box;
}

Test(read_labels, voc_from_cvat_keeps_flags_and_fractions)
{
    g_autoptr(Labels) labels =
        voc("<annotation verified='yes'><size><width>50</width><height>60</height><depth/></size>"
            "<object><name> R&amp;D <![CDATA[<1>]]></name><occluded>1</occluded>"
            "<difficult>True</difficult>" BOX "<actions><name>no</name></actions><attributes>"
            "<attribute><name>rotation</name><value>0.0</value></attribute>"
            "<attribute><value>70 %</value><name>Occlusion</name></attribute>"
            "</attributes></object></annotation>");
    const LabelBox *box = only_box(labels, "R&D <1>", (Box){1, 2, 30, 40});
    cr_assert(labels->verified && labels->width == 50 && labels->remarks->len == 0);
    cr_assert(box->difficult && box->occluded == 1 && box->fractions[0] == 0.7 &&
              isnan(box->fractions[1]));
}

Test(read_labels, voc_from_roboflow_label_studio_and_notepad)
{
    const char *text =
        "<?xml version='1.0'?><!DOCTYPE annotation SYSTEM 'absent.dtd'><Annotation>"
        "<folder/><owner><name>x</name></owner><size><width/><height> </height></size>"
        "<object><name>ripe</name><difficult/><polygon><x1>5</x1></polygon><bndbox>"
        "<xmin> 1,0 </xmin><xmax>3e1</xmax><ymin>+2</ymin><ymax>40.</ymax></bndbox>"
        "</object></Annotation>";
    g_autoptr(Labels) labels = voc(text);
    cr_assert(!only_box(labels, "ripe", (Box){1, 2, 30, 40})->difficult && labels->width == 0);

    gsize size = 0;
    char *wide = g_convert(text, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(wide, size);
    g_autoptr(Labels) from_wide = read_voc(bytes, &error);
    only_box(from_wide, "ripe", (Box){1, 2, 30, 40});
}

Test(read_labels, voc_that_would_lose_a_fruit_is_refused_whole)
{
    const char *cases[][2] = {
        {OBJECT("<name>a</name><bndbox><xmin>abc</xmin></bndbox>"), "<xmin> is 'abc'"},
        {OBJECT("<name>a</name><bndbox><xmin>nan</xmin></bndbox>"), "<xmin> is 'nan'"},
        {OBJECT("<name>a</name><bndbox><xmin>1e999</xmin></bndbox>"), "<xmin> is '1e999'"},
        {OBJECT("<name>a</name><bndbox><xmin>1,024</xmin></bndbox>"), "<xmin> is '1,024'"},
        {OBJECT("<name>a</name><bndbox><xmin>1</xmin></bndbox>"), "has no <ymin>"},
        {OBJECT("<name>a</name><polygon/>"), "has 0 <bndbox>"},
        {OBJECT("<name>a</name>" BOX BOX), "has 2 <bndbox>"},
        {OBJECT("<name> </name>" BOX), "class name is empty"},
        {OBJECT(BOX), "has no <name>"},
        {"<annotation><objects><object>" BOX "</object></objects></annotation>", "directly under"},
        {"<annotation><object><name>a</name>" BOX "</object>", "cut short"},
        {"<annotation/><annotation/>", "damaged XML"},
        {OBJECT("<name>\xb3\xc9</name>" BOX), "save it as UTF-8"},
        {"<!DOCTYPE a [<!ENTITY e SYSTEM 'classes.txt'>]>" OBJECT("<name>&e;</name>" BOX),
         "entities"},
        {"<!DOCTYPE a SYSTEM 'a.dtd'>" OBJECT("<name>a&e;</name>" BOX), "damaged XML"},
        {"", "empty"},
        {" \n", "damaged XML"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_assert_null(voc(cases[i][0]), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
}

static char *repeated(const char *text, int count)
{
    GString *xml = g_string_new("<annotation>");
    while (count--)
        g_string_append(xml, text);
    return g_string_free(g_string_append(xml, "</annotation>"), FALSE);
}

Test(read_labels, limits_on_depth_and_boxes)
{
    g_autofree char *deep = repeated("<a>", 100000);
    cr_assert_null(voc(deep));
    assert_contains(error.message, "deeper than the limit");
    g_autofree char *full = repeated("<object><name>a</name>" BOX "</object>", MAX_BOXES);
    g_autoptr(Labels) labels = voc(full);
    cr_assert_eq(labels->boxes->len, MAX_BOXES);
    g_autofree char *over = repeated("<object><name>a</name>" BOX "</object>", MAX_BOXES + 1);
    cr_assert_null(voc(over));
    assert_contains(error.message, "over the limit");
}

Test(read_labels, other_xml_and_notes_do_not_say_that_there_is_no_fruit)
{
    g_autoptr(Labels) sidecar = voc("<camera><iso>100</iso></camera>");
    g_autoptr(Labels) note = yolo("Row 3, after rain\n12 trees left\n", NULL);
    g_autoptr(Labels) no_objects = voc("<annotation/>"), no_lines = yolo("\r\n", NULL);
    cr_assert(sidecar->foreign && note->foreign && !no_objects->foreign && !no_lines->foreign);
}

Test(read_labels, yolo_as_people_save_it)
{
    g_autoptr(GPtrArray) names = class_names("\xef\xbb\xbf"
                                             "ripe\r\n green fruit \r\n\r\n",
                                             false);
    const char *texts[] = {
        "1 0.5 0.25 0.2 0.1",     "\xef\xbb\xbf\r\n1.0\t0.5  0.25 .2 1e-1 \r\n\r\n",
        "1 0,500 0,25 0,2 0,1\r", "1;0,5;0,25;0,2;0,1\n;;;;\n",
        "1,0.5,0.25,0.2,0.1\n",   "# outline\n1 0.4 0.2 0.6 0.25 0.5 0.3\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Labels) labels = yolo(texts[i], names);
        only_box(labels, "green fruit", (Box){0.4, 0.2, 0.6, 0.3});
    }
    const char *refused[][2] = {{"0 .5 .5 .1 .1\n2 .5 .5 .1 .1", "line 2: class 2 is not in"},
                                {"0 .5 .5 .1 .1 .93", "confidence"},
                                {"0 .5 .5 .1", "4 numbers"},
                                {"ripe .5 .5 .1 .1", "'ripe' is not a number"},
                                {"-1 .5 .5 .1 .1", "not a class number"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        cr_assert_null(yolo(refused[i][0], names), "%s", refused[i][0]);
        assert_contains(error.message, refused[i][1]);
    }
}

Test(read_labels, class_names_from_yaml_lists_and_maps)
{
    const char *texts[] = {"nc: 2\nnames: ['ripe', \"un: ripe\"]\n",
                           "names:\n  1: 'un: ripe'\n  0: ripe\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GPtrArray) names = class_names(texts[i], true);
        cr_assert(names && names->len == 2);
        cr_assert_str_eq(names->pdata[0], "ripe");
        cr_assert_str_eq(names->pdata[1], "un: ripe");
    }
    cr_assert_null(class_names("names: [a, b", true));
}

Test(read_labels, coco_sections_come_in_any_order_and_one_bad_box_spoils_one_image)
{
    g_autoptr(GPtrArray) images = coco(
        "{'annotations': [{'image_id': 7, 'category_id': 3, 'bbox': [1, 2, 29, 38], 'iscrowd': 1,"
        " 'segmentation': [[1, 2]], 'attributes': {'occlusion': 0.4, 'occluded': false}},"
        " {'image_id': 'b', 'category_id': 3, 'bbox': [1, 2]}], 'info': {'year': 2024}, 'version': "
        "1,"
        " 'images': [{'id': 7.0, 'file_name': 'x\\\\a.jpg', 'width': 50, 'height': 60},"
        " {'id': 'b', 'file_name': 'b.jpg'}, {'id': 9, 'file_name': 'c.jpg'}],"
        " 'categories': [{'id': 3, 'name': 'ripe'}]}");
    cr_assert(images && images->len == 3, "%s", error.message);
    const ListedImage *const *image = (const ListedImage *const *)images->pdata;
    cr_assert_str_eq(image[0]->path, "x/a.jpg");
    const LabelBox *box = only_box(image[0]->labels, "ripe", (Box){1, 2, 30, 40});
    cr_assert(box->difficult && box->fractions[0] == 0.4 && box->occluded == 0);
    assert_contains(image[1]->fault, "needs a \"bbox\"");
    cr_assert_eq(image[2]->labels->boxes->len, 0);
}

Test(read_labels, coco_that_is_damaged_or_is_not_coco)
{
    cr_assert_null(coco("{'images': [{'id': 1, 'file_name': 'a.jpg'}], 'annotations': [{'ima"));
    assert_contains(error.message, "damaged JSON");
    cr_assert_null(
        coco("{'images': [{'id': 1, 'file_name': 'a.jpg'}], 'annotations': [{'image_id': 2}]}"));
    assert_contains(error.message, "not in \"images\"");
    const char *others[] = {"", "[{'image_id': 1}]", "{'title': 'x'}",
                            "{'images': [{'id': 1, 'file_name': 'a.jpg'}]}"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(GPtrArray) images = coco(others[i]);
        cr_assert(images && images->len == 0, "%s", others[i]);
    }
}

Test(read_labels, a_voc_corner_is_not_taken_from_an_element_inside_it)
{
    cr_assert_null(voc(OBJECT("<name>a</name><bndbox><xmin>1</xmin><ymin>1<b>2</b></ymin>"
                              "<xmax>30</xmax><ymax>40</ymax></bndbox>")));
    assert_contains(error.message, "<ymin> is '', not a plain number");
}
