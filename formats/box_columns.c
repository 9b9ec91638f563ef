#include "formats/box_columns.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Titles for a box's left edge, top edge, and so on.
#define LEFT "xmin", "minx", "left", "xtl", "bboxxmin", "bboxleft", "bboxx", "boxx", "xleft"
#define TOP "ymin", "miny", "top", "ytl", "bboxymin", "bboxtop", "bboxy", "boxy", "ytop"
#define RIGHT "xmax", "maxx", "right", "xbr", "bboxxmax", "bboxright", "xright"
#define BOTTOM "ymax", "maxy", "bottom", "ybr", "bboxymax", "bboxbottom", "ybottom"
#define CENTRE_X "cx", "xc", "xcenter", "xcentre", "centerx", "centrex"
#define CENTRE_Y "cy", "yc", "ycenter", "ycentre", "centery", "centrey"
#define WIDTH "bboxwidth", "bboxw", "boxwidth", "boxw", "w", "dx", "width"
#define HEIGHT "bboxheight", "bboxh", "boxheight", "boxh", "h", "dy", "height"
// Titles that only boxes have. The last two hold a whole shape in one cell.
#define HINTS "xmin", "ymin", "xmax", "ymax", "bboxx", "xcenter", "bbox", "regionshapeattributes"

const char *const BOX_TITLES[] = {LEFT, CENTRE_X, HINTS, "x", "x1", "bboxx1", NULL};

// Takes the form if the table has all of its columns.
static bool try_form(BoxColumns *columns, BoxForm form, const int *wanted, int count)
{
    for (int i = 0; i < count; i++)
        if (wanted[i] < 0)
            return false;
    columns->form = form;
    columns->box_count = count;
    memcpy(columns->box, wanted, (size_t)count * sizeof *wanted);
    return true;
}

static int numbered_column(const Csv *csv, char axis, int number)
{
    g_autofree char *title = g_strdup_printf("bbox%c%d", axis, number);
    return csv_column(csv, KEYS(title + strlen("bbox"), title));
}

static bool try_points(BoxColumns *columns, const Csv *csv)
{
    int points[MAX_BOX_COLUMNS], count = 0;
    for (int number = numbered_column(csv, 'x', 0) < 0; count < MAX_BOX_COLUMNS; number++) {
        if (numbered_column(csv, 'x', number) < 0)
            return count >= 4 && try_form(columns, BOX_POINTS, points, count);
        points[count++] = numbered_column(csv, 'x', number);
        points[count++] = numbered_column(csv, 'y', number);
    }
    return false;
}

static void find_form(BoxColumns *columns, const Csv *csv)
{
    const int left = csv_column(csv, KEYS(LEFT, "x1")), top = csv_column(csv, KEYS(TOP, "y1"));
    const int right = csv_column(csv, KEYS(RIGHT)), bottom = csv_column(csv, KEYS(BOTTOM));
    const int width = csv_column(csv, KEYS(WIDTH)), height = csv_column(csv, KEYS(HEIGHT));
    const int centre_x = csv_column(csv, KEYS(CENTRE_X)),
              centre_y = csv_column(csv, KEYS(CENTRE_Y));
    const int x = csv_column(csv, KEYS(CENTRE_X, "x")), y = csv_column(csv, KEYS(CENTRE_Y, "y"));
    // Beside a width and a height, r is as likely a rotation.
    const bool sized = width >= 0 && height >= 0;
    const int radius = csv_column(csv, sized ? KEYS("radius") : KEYS("radius", "r"));
    const int diameter = csv_column(csv, KEYS("diameter"));
    // Corners and circles come first, since beside them `width` and `height` are the photo's.
    if (try_form(columns, BOX_CORNERS, (int[]){left, top, right, bottom}, 4) ||
        try_points(columns, csv) ||
        try_form(columns, BOX_CENTRE_RADIUS, (int[]){x, y, radius}, 3) ||
        try_form(columns, BOX_CORNER_SIZE, (int[]){left, top, width, height}, 4) ||
        try_form(columns, BOX_CENTRE_SIZE, (int[]){centre_x, centre_y, width, height}, 4))
        return;
    columns->bare_x_y = try_form(columns, BOX_CORNER_SIZE, (int[]){x, y, width, height}, 4);
    if (!columns->bare_x_y && centre_x >= 0) // with a bare x and y, that is a fruit's size in mm
        try_form(columns, BOX_CENTRE_DIAMETER, (int[]){x, y, diameter}, 3);
}

static int unless_of_box(const BoxColumns *columns, int column)
{
    for (int i = 0; i < columns->box_count; i++)
        if (columns->box[i] == column)
            return -1;
    return column;
}

BoxColumns box_columns(const Csv *csv, bool of_one_photo)
{
    BoxColumns columns = {
        .photo = csv_column(csv, KEYS("path", "filepath", "imagepath", "imgpath", "photopath",
                                      "filename", "imagename", "imagefile", "imagefilename",
                                      "imgname", "photoname", "file", "image", "photo", "img",
                                      "picture", "imageid", "photoid")),
        .class_name = csv_column(csv, KEYS("classname", "labelname", "categoryname", "class",
                                           "label", "category", "classes", "labels")),
        .degrees = csv_column(csv, KEYS("rotation")),
        .angle = csv_column(csv, KEYS("angle", "theta")),
        .score = csv_column(csv, KEYS("score", "scores", "confidence", "confidencescore", "conf",
                                      "probability", "prob")),
        .has_fractions = csv_column(csv, KEYS("occlusion", "overlap", "behind", "behindleaves",
                                              "behindfruit")) >= 0,
    };
    const int name = csv_column(csv, KEYS("name"));
    if (columns.photo < 0 && !of_one_photo)
        columns.photo = name;
    else if (columns.class_name < 0)
        columns.class_name = name;
    if (columns.class_name < 0)
        columns.class_name = csv_column(csv, KEYS("classid", "labelid", "categoryid"));
    find_form(&columns, csv);
    if (columns.angle < 0 && (columns.form == BOX_CENTRE_SIZE || columns.bare_x_y))
        columns.angle = csv_column(csv, KEYS("r"));
    columns.photo_width = unless_of_box(
        &columns, csv_column(csv, KEYS("imagewidth", "imgwidth", "imagew", "imgw", "width")));
    columns.photo_height = unless_of_box(
        &columns, csv_column(csv, KEYS("imageheight", "imgheight", "imageh", "imgh", "height")));
    return columns;
}

bool box_columns_hinted(const Csv *csv)
{
    return csv_column(csv, KEYS(HINTS)) >= 0;
}
