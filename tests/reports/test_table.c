#include "formats/table.h"

#include <criterion/criterion.h>
#include <math.h>

static void assert_prints(void (*print)(const Table *, FILE *), const Table *table,
                          const char *expected)
{
    char *text = NULL;
    size_t size = 0;
    FILE *to = open_memstream(&text, &size);
    print(table, to);
    fclose(to);
    cr_assert_str_eq(text, expected);
    free(text);
}

static Table *two_rows(const char *first, const char *second)
{
    Table *table = table_new();
    table_column(table, "class", ALIGN_LEFT);
    table_column(table, "AP", ALIGN_RIGHT);
    table_text(table, first);
    table_number(table, -0.5, 2);
    table_gap(table);
    table_text(table, second);
    table_number(table, NAN, 2);
    return table;
}

Test(table, aligns_wide_and_unprintable_text)
{
    g_autoptr(Table) table = two_rows("成熟果", "a\033\xff");
    assert_prints(table_print, table, "class      AP\n成熟果  -0.50\n\na?\uFFFD         -\n");
}

Test(table, cuts_the_middle_of_long_names_to_fit)
{
    g_autoptr(Table) table = two_rows("orchard/north/row-12/morning", "short");
    table_limit_width(table, 20);
    assert_prints(table_print, table,
                  "class             AP\norchar…orning  -0.50\n\nshort              -\n");
}

Test(table, csv_keeps_text_as_text)
{
    g_autoptr(Table) table = two_rows("=1+1", "a,\"b\"");
    assert_prints(table_print_csv, table, "class,AP\n'=1+1,-0.50\n\"a,\"\"b\"\"\",\n");
}
