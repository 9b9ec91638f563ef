// The shapes and files of LabelMe, CVAT, roLabelImg, pose sets and spreadsheets.
#include "formats/edit_voc.h"
#include "formats/label_values.h"
#include "tests/support/sandbox.h"

static Error error;

// Single quotes stand for double ones.
static GBytes *file_of(const char *text)
{
    return g_bytes_new_take(g_strdelimit(g_strdup(text), "'", '"'), strlen(text));
}

static void describe(GString *out, const Labels *labels)
{
    for (guint i = 0; i < labels->boxes->len; i++) {
        const LabelBox *each = &g_array_index(labels->boxes, LabelBox, i);
        g_string_append_printf(out, "%s%s %.4g %.4g %.4g %.4g%s%s", i ? ", " : "", each->class_name,
                               each->box.xmin, each->box.ymin, each->box.xmax, each->box.ymax,
                               each->difficult ? " difficult" : "",
                               each->occluded == 1 ? " occluded" : "");
    }
}

// `wanted` is the boxes, or "!" and a part of the error. Releases the labels.
static void assert_labels(Labels *read, const char *wanted)
{
    g_autoptr(Labels) labels = read;
    if (*wanted == '!') {
        cr_assert_null(labels, "no error with %s", wanted);
        assert_contains(error.message, wanted + 1);
        return;
    }
    cr_assert(labels, "%s, not %s", error.message, wanted);
    g_autoptr(GString) seen = g_string_new(NULL);
    describe(seen, labels);
    cr_assert_str_eq(seen->str, wanted, "\"%s\", not \"%s\"", seen->str, wanted);
}

// The same, with each image as "[PATH: BOXES]" or "[PATH! FAULT]". A part of that will do after
// "~".
static void assert_images(GPtrArray *read, const char *wanted)
{
    g_autoptr(GPtrArray) images = read;
    if (!images || *wanted == '!') {
        cr_assert(!images && *wanted == '!', "%s, not %s", images ? "read" : error.message, wanted);
        assert_contains(error.message, wanted + 1);
        return;
    }
    g_autoptr(GString) seen = g_string_new(NULL);
    for (guint i = 0; i < images->len; i++) {
        const ListedImage *image = images->pdata[i];
        g_string_append_printf(seen, "[%s%s", image->path, image->labels ? ": " : "! ");
        if (image->labels)
            describe(seen, image->labels);
        g_string_append_printf(seen, "%s]", image->labels ? "" : image->fault);
    }
    if (*wanted == '~')
        assert_contains(seen->str, wanted + 1);
    else
        cr_assert_str_eq(seen->str, wanted, "\"%s\", not \"%s\"", seen->str, wanted);
}

#define SHAPE(label, type, points, rest)                                                           \
    "{'label': '" label "', 'shape_type': '" type "', 'points': " points rest "}"
#define RECTANGLE SHAPE("a", "rectangle", "[[60, 50], [20, 10]]", "")
#define PIECE(points, group) SHAPE("a", "polygon", points, ", 'group_id': " group)

Test(other_tools, labelme_shapes_become_the_box_around_them)
{
    const char *cases[][2] = {
        {RECTANGLE, "a 20 10 60 50"},
        {SHAPE("a", "circle", "[[50, 50], [53, 54]]", ""), "a 45 45 55 55"},
        {"{'label': 'a', 'points': [[1, 9], [5, 2], [8, 7]]}", "a 1 2 8 9"},
        {SHAPE("a", "rotation", "[[5, 0], [9, 4], [4, 9], [0, 5]]",
               ", 'direction': 0.78, 'difficult': true, 'flags': {'occluded': true}"),
         "a 0 0 9 9 difficult occluded"},
        {PIECE("[[1, 1], [3, 1], [3, 9]]", "0") "," RECTANGLE
                                                "," PIECE("[[5, 1], [9, 1], [9, 8]]", "0"),
         "a 1 1 9 9, a 20 10 60 50"},
        {PIECE("[[1, 1], [3, 9]]", "null") "," PIECE("[[5, 1], [9, 8]]", "null"),
         "a 1 1 3 9, a 5 1 9 8"},
        {RECTANGLE "," SHAPE("stem", "point", "[[30, 10]]", ""), "a 20 10 60 50"},
        {RECTANGLE "," SHAPE("a", "point", "[[90, 90]]", ""), "!drawn as a point"},
        {SHAPE("a", "line", "[[1, 1], [9, 9]]", ""), "!drawn as a point or a line"},
        {SHAPE("a", "circle", "[[50, 50]]", ""), "!shape 1: its \"points\""},
        {SHAPE("a", "polygon", "[[1, 1], [2, null], [9, 9]]", ""), "!are not those of a polygon"},
        {SHAPE(" ", "rectangle", "[[1, 1], [9, 9]]", ""), "!class name is empty"},
        {"{'label'", "!damaged JSON"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("{'shapes': [%s]}", cases[i][0]);
        g_autoptr(GBytes) file = file_of(text);
        assert_labels(read_labelme(file, &error), cases[i][1]);
    }
}

Test(other_tools, labelme_is_kept_without_the_photo_inside_it)
{
    g_autoptr(GBytes) file = file_of("{'shapes': [], 'imageData' : '/9j/4A==', 'imageWidth': 9}");
    g_autoptr(GBytes) wanted = file_of("{'shapes': [], 'imageData' : null, 'imageWidth': 9}");
    g_autoptr(GBytes) once = labelme_without_photo(file), twice = labelme_without_photo(once);
    cr_assert(g_bytes_equal(once, wanted) && g_bytes_equal(twice, wanted));
}

#define CVAT_BOX "xtl='40' ytl='50' xbr='120' ybr='80'"
#define IMAGE(shapes) "<image name='a.jpg' width='160' height='120'>" shapes "</image>"

Test(other_tools, cvat_shapes_become_the_box_around_them)
{
    const char *cases[][2] = {
        {IMAGE("<box label='R&amp;D' occluded='1' " CVAT_BOX "><attribute name='difficult'>true"
               "</attribute></box><tag label='rain'/>"),
         "[a.jpg: R&D 40 50 120 80 difficult occluded]"},
        {IMAGE("<box label='a' rotation='90.00' " CVAT_BOX "/>"), "[a.jpg: a 65 25 95 105]"},
        {IMAGE("<ellipse label='a' cx='50' cy='50' rx='10' ry='10' rotation='45'/>"),
         "[a.jpg: a 40 40 60 60]"},
        {IMAGE("<polygon label='a' points='1.5,9;5,2;8,7' group_id='3'/>"
               "<mask label='a' rle='0, 4' left='10' top='20' width='2' height='2' group_id='3'/>"),
         "[a.jpg: a 1.5 2 12 22]"},
        {IMAGE("<box label='a' " CVAT_BOX "/><skeleton label='stalk'><points label='1' "
               "points='1,1'><attribute name='x'>1</attribute></points></skeleton>"),
         "[a.jpg: a 40 50 120 80]"},
        {"<image name='row/a.jpg' subset='Train'/>", "[Train/row/a.jpg: ]"},
        {"<track label='a'><box frame='7' outside='0' " CVAT_BOX
         "/><box frame='8' outside='1' " CVAT_BOX "/></track>",
         "[frame_000007.png: a 40 50 120 80]"},
        {IMAGE("<points label='a' points='1,1'/>"), "~[a.jpg! a 'a' is drawn as a point"},
        {IMAGE("<box label='a' xtl='1'/>") "<image name='b.jpg'/>", "~correct it][b.jpg: ]"},
        {"<image/>", "!has no name"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("<annotations>%s</annotations>", cases[i][0]);
        g_autoptr(GBytes) file = file_of(text);
        assert_images(read_cvat(file, &error), cases[i][1]);
    }
}

#define ANNOTATION(rest) "{'image_id': 1, 'category_id': 1, " rest "}"
#define COCO_BOX "'bbox': [40, 50, 80, 30]"
#define MASK COCO_BOX ", 'iscrowd': 1, 'segmentation': {'counts': [1]}"

Test(other_tools, a_coco_mask_is_a_crowd_only_where_the_flag_means_one)
{
    const char *cases[][2] = {
        {ANNOTATION(MASK ", 'attributes': {}") "," ANNOTATION("'bbox': [1, 1, 2, 2]"),
         "[a.jpg: a 40 50 120 80, a 1 1 3 3]"},
        {ANNOTATION(MASK), "[a.jpg: a 40 50 120 80]"},
        {ANNOTATION(MASK) "," ANNOTATION("'bbox': [1, 1, 2, 2], 'iscrowd': 0"),
         "[a.jpg: a 40 50 120 80 difficult, a 1 1 3 3]"},
        {ANNOTATION(COCO_BOX ", 'segmentation': [], 'attributes': {'rotation': 90}"),
         "[a.jpg: a 65 25 95 105]"},
        {ANNOTATION("'bbox': [], 'segmentation': [[1, 9, 5, 2, 8, 7], [20, 20, 21, 21, 20, 21]]"),
         "[a.jpg: a 1 2 21 21]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "{'images': [{'id': 1, 'file_name': 'a.jpg'}], 'categories': [{'id': 1, "
            "'name': 'a'}], 'annotations': [%s]}",
            cases[i][0]);
        g_autoptr(GBytes) file = file_of(text);
        assert_images(read_coco(file, &error), cases[i][1]);
    }
}

// Each shape gives the same box. After a move, none of it may turn or replace the new one.
Test(other_tools, voc_objects_that_are_turned_or_outlined_are_read_and_moved)
{
    const char *shapes[] = {
        "<bndbox><xmin>40</xmin><ymin>50</ymin><xmax>120</xmax><ymax>80</ymax></bndbox><attributes>"
        "<attribute><name>rotation</name><value>270</value></attribute></attributes>",
        "<type>robndbox</type><robndbox><cx>80</cx><cy>65</cy><w>80</w><h>30</h>"
        "<angle>1.570796</angle></robndbox>",
        "<polygon><x1>65</x1><y1>25</y1><x2>95</x2><y2>60</y2><x3>70</x3><y3>105</y3></polygon>",
        "<polygon><username>x</username><pt><x>65</x><y>105</y></pt><pt><x>95</x><y>25</y></pt>"
        "</polygon>"};
    ObjectEdit move = {label_box_blank(), EDIT_CORNERS};
    move.box.class_name = "a";
    move.box.box = (Box){10, 20, 40, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *text = g_strdup_printf(
            "<annotation><object><name>a</name>%s</object></annotation>", shapes[i]);
        g_autoptr(GBytes) file = file_of(text);
        assert_labels(read_voc(file, &error), "a 65 25 95 105");
        const VocEdit edit = {"a.jpg", 160, 120, .objects = &move, .object_count = 1};
        g_autoptr(GBytes) moved = edit_voc(file, &edit, &error);
        assert_labels(read_voc(moved, &error), "a 10 20 40 100");
    }
}

Test(other_tools, yolo_poses_are_told_from_outlines)
{
    const struct {
        const char *text, *wanted;
        int keypoint_numbers;
    } cases[] = {
        {"0 .5 .5 .2 .2 .9 .9 .8 .1", "0 0.4 0.4 0.6 0.6", 4},
        {"0 .5 .5 .2 .2 .9 .9", "!this pose set has 9", 4},
        {"0 .5 .5 .2 .2 .9 .9 2", "0 0.4 0.4 0.6 0.6", 0},
        {"0 .5 .5 .2 .2 .9 .9 2 0 0 0", "0 0.4 0.4 0.6 0.6", 0},
        {"0 .5 .5 .2 .2 .5 .42 .51 .58", "0 0.4 0.4 0.6 0.6", 0},
        {"0 .2 .2 .2 .2 .2 .15\n0 .8 .8 .2 .2 .8 .75", "0 0.1 0.1 0.3 0.3, 0 0.7 0.7 0.9 0.9", 0},
        {"0 .6 .6 .2 .2 .6 .55 .98 .6 .65 .91", "0 0.5 0.5 0.7 0.7", 0},
        {"0 .5 .4 .6 .5 .5 .6 .4 .5", "0 0.4 0.4 0.6 0.6", 0},
        {"0 .1 .5 .9 .5 .9 .51 .1 .51", "0 0.1 0.5 0.9 0.51", 0},
        {"0 .5 .4 .6 .5 .5 .6 .4 .5 .93", "!10 numbers", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) file = file_of(cases[i].text);
        assert_labels(read_yolo(file, NULL, cases[i].keypoint_numbers, &error), cases[i].wanted);
    }
}

Test(other_tools, tables_give_one_box_under_many_titles)
{
    const char *tables[] = {
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,160,120,r,20,10,60,50",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\nr,20,10,40,40,a.jpg\n",
        "Row 3\r\n\r\nImage;Label;X min;Y min;X max;Y max\r\na.jpg;r;20,0;10;60,000;50\r\n;;;;;",
        ",file,category,x0,y0,x1,y1\n0,a.jpg,r,20,10,60,50",
        "photo\tclass\tx1\ty1\tx2\ty2\tx3\ty3\tx4\ty4\na.jpg\tr\t20\t30\t40\t10\t60\t50\t\t",
        "name,class,x_center,y_center,w,h,confidence\na.jpg,r,40,30,40,40,1",
        "path,name,left,top,right,bottom,width,height\na.jpg,r,20,10,60,50,40,40",
        "image,label,x,y,width,height\na.jpg,r,20,10,40,40",
        "image,label,x,y,r\n,,px,px,px\na.jpg,r,４０,30,20",
        "image,label,cx,cy,diameter\na.jpg,r,40,30,40",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(GBytes) file = file_of(tables[i]);
        cr_assert_eq(box_table_kind(file), BOX_TABLE_PLAIN, "%s", tables[i]);
        g_autoptr(GPtrArray) images = read_box_table(file, NULL, &error);
        cr_assert(images, "%s: %s", tables[i], error.message);
        const Labels *labels = ((const ListedImage *)images->pdata[0])->labels;
        cr_assert(labels && labels->width == (i ? 0 : 160), "%s", tables[i]);
        assert_images(g_steal_pointer(&images), "[a.jpg: r 20 10 60 50]");
    }
}

#define HEADER "file,class,xmin,ymin,xmax,ymax"

Test(other_tools, tables_that_could_be_misread_say_why)
{
    const char *cases[][2] = {
        {HEADER "\na.jpg,r,1,2,3,4\nb.jpg,,,,,\na.jpg,r,5,6,7,8",
         "[a.jpg: r 1 2 3 4, r 5 6 7 8][b.jpg: ]"},
        {HEADER "\na.jpg,r,1,,3,4\nb.jpg,r,1,2,3,4", "~row 2: ymin is '', not a plain number"},
        {HEADER "\na.jpg,r,1,2,'1,024',4", "~xmax is '1,024'"},
        {HEADER "\na.jpg,r,'1,5',2,1.024,4", "~xmax is '1.024'"},
        {HEADER "\na.jpg,r,,,,", "~a 'r' has no box"},
        {HEADER ",angle\na.jpg,r,1,2,3,4,0.5", "~unknown unit"},
        {HEADER ",rotation,Difficult\na.jpg,r,40,50,120,80,90,TRUE",
         "[a.jpg: r 65 25 95 105 difficult]"},
        {HEADER "\na.jpg,r,1,2,3,4\n,r,5,6,7,8", "!row 3 names no photo"},
        {HEADER ",score\na.jpg,r,1,2,3,4,0.9", "!confidence"},
        {HEADER ",probability\na.jpg,r,1,2,3,4,87%", "!confidence"},
        {"file,class,cx,cy,w,h,r\na.jpg,r,60,60,40,20,0.5", "~r is '0.5', in an unknown unit"},
        {HEADER "\na.jpg,r\xe9,1,2,3,4", "!CSV UTF-8"},
        {"file,x,y,w,h\na.jpg,.5,.5,.1,.1", "!centre or its top left"},
        {"class,xmin,ymin,xmax,ymax\nr,1,2,3,4", "!no column names the photo"},
        {"image_id,bbox\na,'[1, 2, 3, 4]'", "!columns that cit does not know"},
        {"a.jpg,1,2,3,4,r\n", "!no header"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) file = file_of(cases[i][0]);
        cr_assert_eq(box_table_kind(file), BOX_TABLE_PLAIN, "%s", cases[i][0]);
        assert_images(read_box_table(file, NULL, &error), cases[i][1]);
    }
    const char *others[] = {"", "photo,x,y\na.jpg,1,2", "photo,a,b,c,all\na.jpg,1,2,3,6",
                            "\xff\xfe\x01"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(GBytes) file = file_of(others[i]);
        cr_assert_eq(box_table_kind(file), BOX_TABLE_NONE, "%s", others[i]);
    }
}
