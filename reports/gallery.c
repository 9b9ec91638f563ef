// Photos for the page: a small JPEG inside an SVG, whose boxes stay sharp and name themselves.
#include "reports/errors.h"

#include "base/paths.h"
#include "base/words.h"
#include "formats/text.h"
#include "image/decode.h"
#include "image/encode.h"

#include <libyuv.h>

enum { WORST_SHOWN = 12, SUSPECTS_SHOWN = 12, PHOTO_SIDE = 720, CROP_SIDE = 280, QUALITY = 78 };

// Starts an SVG in the photo's own pixels that shows `view`, which lies inside the photo. A photo
// that cannot be read now still shows its boxes.
static void open_picture(GString *html, const Photo *photo, Box view, int side)
{
    g_string_append_printf(html, "<figure><svg viewBox=\"%g %g %g %g\">\n", view.xmin, view.ymin,
                           box_width(view), box_height(view));
    const double scale = fmin(1, side / fmax(box_width(view), box_height(view)));
    g_auto(Image) whole = {0};
    g_auto(Image) part = {0};
    PhotoInfo info;
    Error ignored;
    if (!photo_load(photo->file, (int)ceil(scale * MAX(photo->width, photo->height)), &whole, &info,
                    &ignored))
        return;
    const Box cut = box_transform(view, (double)whole.width / photo->width,
                                  (double)whole.height / photo->height, 0, 0);
    const int left = MIN((int)cut.xmin, whole.width - 1),
              top = MIN((int)cut.ymin, whole.height - 1);
    if (!image_new(&part, CLAMP((int)lround(box_width(cut)), 1, whole.width - left),
                   CLAMP((int)lround(box_height(cut)), 1, whole.height - top), &ignored))
        return;
    ARGBCopy(whole.pixels + image_bytes(whole.width, top) + image_bytes(left, 1),
             whole.width * PIXEL_BYTES, part.pixels, part.width * PIXEL_BYTES, part.width,
             part.height);
    g_autoptr(GBytes) jpeg = image_encode_jpeg(&part, QUALITY, NULL, &ignored);
    if (!jpeg)
        return;
    g_autofree char *base64 = g_base64_encode(g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg));
    g_string_append_printf(html,
                           "<image x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" "
                           "preserveAspectRatio=\"none\" href=\"data:image/jpeg;base64,%s\"/>\n",
                           view.xmin, view.ymin, box_width(view), box_height(view), base64);
}

static void add_box(GString *html, Box box, const char *style, const char *title)
{
    text_append_markup(html,
                       "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" "
                       "vector-effect=\"non-scaling-stroke\">"
                       "<title>%s</title></rect>\n",
                       style, box.xmin, box.ymin, box_width(box), box_height(box), title);
}

static void add_finding(GString *html, const Finding *finding, const char *const *classes)
{
    const MatchType type = finding->type;
    g_autoptr(GString) title = g_string_new(MATCH_NAMES[type]);
    g_strdelimit(title->str, "_", ' ');
    if (finding->detected_as >= 0)
        g_string_append_printf(title, ": %s %.2f", classes[finding->detected_as], finding->score);
    const bool false_alarm = type >= MATCH_DUPLICATE && type <= MATCH_BACKGROUND;
    add_box(html, finding->box, false_alarm ? "false" : MATCH_NAMES[type], title->str);
}

static void close_picture(GString *html, const Photo *photo, const char *detail)
{
    g_autofree char *path = text_printable(photo->path, G_MAXINT);
    text_append_markup(
        html, "</svg><figcaption title=\"%s\">%s <small>%s</small></figcaption></figure>\n", path,
        path_name(path), detail);
}

static void add_worst(const Errors *errors, int index, GString *html)
{
    const PhotoErrors *one = &g_array_index(errors->photos, PhotoErrors, index);
    const Photo *photo = one->photo;
    const char *const *classes = errors->evaluation->dataset->classes;
    open_picture(html, photo, (Box){0, 0, photo->width, photo->height}, PHOTO_SIDE);
    for (int i = 0; i < photo->ignored_count; i++)
        add_box(html, photo->ignored[i], "ignored", "region to ignore");
    for (int i = 0; i < photo->fruit_count; i++)
        add_box(html, photo->fruit[i].box, "truth", classes[photo->fruit[i].class_index]);
    for (guint i = 0; i < one->findings->len; i++)
        add_finding(html, &g_array_index(one->findings, Finding, i), classes);
    g_autofree char *detail = g_strdup_printf(
        "%d of %d missed, %d false; %s", one->tally.types[MATCH_MISSED], tally_fruit(&one->tally),
        tally_false_alarms(&one->tally), SUBSET_NAMES[scored_subset(photo)]);
    close_picture(html, photo, detail);
}

static void add_suspect(const Errors *errors, int index, GString *html)
{
    const Suspect *suspect = &g_array_index(errors->suspects, Suspect, index);
    const Photo *photo = suspect->photo;
    const Box box = suspect->finding.box;
    const char *const *classes = errors->evaluation->dataset->classes;
    const double side = round(fmin(fmax(3 * fmax(box_width(box), box_height(box)), 48),
                                   MIN(photo->width, photo->height)));
    const double x = round(fmax(0, fmin((box.xmin + box.xmax - side) / 2, photo->width - side)));
    const double y = round(fmax(0, fmin((box.ymin + box.ymax - side) / 2, photo->height - side)));
    open_picture(html, photo, (Box){x, y, x + side, y + side}, CROP_SIDE);
    add_finding(html, &suspect->finding, classes);
    g_autofree char *detail =
        g_strdup_printf("%s %.2f at %.0f, %.0f", classes[suspect->finding.detected_as],
                        suspect->finding.score, box.xmin, box.ymin);
    close_picture(html, photo, detail);
}

static void add_gallery(const Errors *errors, void (*add)(const Errors *, int, GString *),
                        int count, const char *opening, Document *document)
{
    g_autofree GString **pictures = g_new(GString *, count);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++)
        add(errors, i, pictures[i] = g_string_new(NULL));
    document_markup(document, opening);
    for (int i = 0; i < count; i++) {
        document_markup(document, pictures[i]->str);
        g_string_free(pictures[i], TRUE);
    }
    document_markup(document, "</div>\n");
}

void errors_add_galleries(const Errors *errors, Document *document)
{
    const int worst = (int)MIN(errors->photos->len, WORST_SHOWN);
    const int suspects = (int)MIN(errors->suspects->len, SUSPECTS_SHOWN);
    document_section(document, "Worst photos");
    document_text(document, "There are errors in %d of %s.%s", errors->flawed,
                  counted(errors->all.photos, "photo"),
                  worst ? " These have the most. Point at a box to read what it is." : "");
    if (worst)
        add_gallery(
            errors, add_worst, worst,
            "<p class=\"key\"><span class=\"truth\">label</span> <span class=\"found\">found"
            "</span> <span class=\"missed\">missed</span> <span class=\"false\">false "
            "detection</span> <span class=\"ignored\">difficult or ignored</span></p>\n"
            "<div class=\"gallery\">\n",
            document);
    document_section(document, "Likely labelling misses");
    document_text(document, "Detections that score %g or more and are far from any box: %u.%s",
                  fmax(CONFIDENT_SCORE, errors->evaluation->threshold), errors->suspects->len,
                  suspects ? " If one is a fruit, add its box, and the next report counts it."
                           : "");
    if (suspects)
        add_gallery(errors, add_suspect, suspects, "<div class=\"gallery crops\">\n", document);
}
