#include "count/counts.h"

#include <criterion/criterion.h>

static void assert_prints(void (*print)(const Counts *, CountsBy, FILE *), CountsBy by,
                          const char *expected)
{
    g_autoptr(Counts) counts = counts_new((const char *[]){"ripe", "=1+1", NULL}, false);
    Detection fruit[] = {{.class_index = 0}, {.class_index = 1}, {.class_index = 1}};
    counts_add(counts, "007/a.jpg", (Detections){fruit, 3});
    counts_add(counts, "-b,c.jpg", (Detections){fruit, 0});
    counts_add(counts, "007/d.jpg", (Detections){fruit, 2});
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    print(counts, by, stream);
    fclose(stream);
    cr_assert_str_eq(text, expected);
    free(text);
}

Test(counts, tables_end_with_totals)
{
    assert_prints(counts_print, COUNTS_BY_PHOTO,
                  "photo         ripe  =1+1  total\n"
                  "007/a.jpg        1     2      3\n"
                  "-b,c.jpg         0     0      0\n"
                  "007/d.jpg        1     1      2\n\n"
                  "all 3 photos     2     3      5\n");
    assert_prints(counts_print, COUNTS_BY_FOLDER,
                  "folder         photos  ripe  =1+1  total  per photo\n"
                  "007/                2     2     3      5        2.5\n"
                  "./                  1     0     0      0        0.0\n\n"
                  "all 2 folders       3     2     3      5        1.7\n");
}

Test(counts, csv_keeps_every_name_as_text)
{
    assert_prints(counts_print_csv, COUNTS_BY_PHOTO,
                  "photo,folder,ripe,'=1+1,total\n007/a.jpg,007/,1,2,3\n"
                  "\"'-b,c.jpg\",./,0,0,0\n007/d.jpg,007/,1,1,2\n");
    assert_prints(counts_print_csv, COUNTS_BY_FOLDER,
                  "folder,photos,ripe,'=1+1,total,per photo\n007/,2,2,3,5,2.5\n./,1,0,0,0,0.0\n");
    assert_prints(counts_print_csv, COUNTS_BY_CLASS,
                  "class,fruit,per photo\nripe,2,0.7\n'=1+1,3,1.0\n");
}
