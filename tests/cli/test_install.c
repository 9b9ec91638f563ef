#include "tests/support/sandbox.h"

TestSuite(install, .init = sandbox_enter, .fini = sandbox_leave);

#define BUILT "\"$CIT_BIN\"/../share/"

// With what is already built, and a strict umask that must not reach the files.
static void make(const char *target)
{
    shell_ok("unset MAKEFLAGS MAKELEVEL; umask 077; make -C '%s' -o all %s BUILD=\"$CIT_BIN/..\" "
             "CUDA=${CIT_WITH_CUDA:-0} DESTDIR=\"$PWD/the stage\" PREFIX='/my apps'",
             source_path("."), target);
}

Test(install, works_from_where_it_is_put_and_uninstall_takes_only_its_own)
{
    write_text("the stage/my apps/bin/citrus", "another program");
    write_text("the stage/my apps/lib/libcit-cuda.so", "an earlier back end");
    make("install");
    cr_assert_str_eq(shell_ok("cd 'the stage/my apps/bin' && ls | grep -v citrus").out,
                     shell_ok("ls \"$CIT_BIN\"").out);
    cr_assert_str_eq(shell_ok("find 'the stage' -path '*cit*' ! -name citrus ! -perm -o=r").out,
                     "");
    shell_ok(
        "cd 'the stage/my apps/share' && test -s doc/cit/LICENSE && test -s man/man1/cit-run.1 && "
        "test -s bash-completion/completions/cit-run");

    shell_ok("mv 'the stage/my apps' moved && moved/bin/cit-synth p --count 1 --size 64");
    const char *said = shell_ok("moved/bin/cit-detect p --size 64 && "
                                "{ moved/bin/cit-detect p --size 64 --device cuda || true; }")
                           .err;
    cr_assert_eq(!strstr(said, "built without CUDA"), !!g_getenv("CIT_WITH_CUDA"), "%s", said);
    cr_assert_null(strstr(said, "cannot be loaded"), "%s", said);

    shell_ok("mv moved 'the stage/my apps'");
    make("uninstall");
    cr_assert_str_eq(shell_ok("find 'the stage' ! -type d -o -name cit").out,
                     "the stage/my apps/bin/citrus\n");
}

Test(install, the_example_builds_against_the_installed_library)
{
    make("install");
    shell_ok("mv 'the stage/my apps' apps && cit-synth p --count 1 --size 256");
    shell_ok("export PKG_CONFIG_PATH=apps/lib/pkgconfig; for cc in 'cc -std=c99' 'c++ -x c++'; do "
             "$cc $CIT_SANITIZERS -Wall -Wextra -pedantic -Werror apps/share/doc/cit/example.c "
             "$(pkg-config --cflags --libs cit) -o example || exit; done");
    const char *boxes = shell_ok("LD_LIBRARY_PATH=apps/lib ./example p/*.jpg | wc -l").out;
    cr_assert_str_neq(boxes, "0\n");
    cr_assert_str_eq(boxes, shell_ok("cit-detect p --json | grep -o score | wc -l").out);
    cr_assert_str_eq(shell_ok("echo cit $(pkg-config --modversion apps/lib/pkgconfig/cit.pc)").out,
                     shell_ok("cit --version").out);
    assert_contains(shell_ok("readelf -d example").out, "[libcit.so.0]");
    cr_assert_str_eq(
        shell_ok("nm -D --defined-only apps/lib/libcit.so | cut -d' ' -f3 | sort").out,
        shell_ok("grep ^[a-z] apps/include/cit.h | grep -o 'cit_[a-z_]*(' | tr -d '(' | sort").out);
}

Test(install, every_man_page_is_sound_and_has_the_options_of_help)
{
    shell_ok("mandoc -T lint -W warning " BUILT "man/man1/*.1 >&2");
    static const char options[] =
        "grep -oE -- '--[a-z][a-z-]*(=[^ ,]*)?' | sed 's/[.]*$//' | sort -u | "
        "grep -vE -- '^--(help|usage|version)'";
    g_autoptr(GDir) links = g_dir_open(g_getenv("CIT_BIN"), 0, NULL);
    for (const char *link; (link = g_dir_read_name(links));) {
        shell_ok("mandoc -T ascii -O width=999 " BUILT "man/man1/%s.1 | sed 's/.\\x08//g' >page",
                 link);
        cr_assert_str_eq(shell_ok("<page %s", options).out,
                         shell_ok("ARGP_HELP_FMT=rmargin=999 %s --help | %s", link, options).out,
                         "%s", link);
        shell_ok("mandoc " BUILT "man/man1/cit.1 | sed 's/.\\x08//g' | grep -wq %s", link);
    }
    assert_contains(shell_ok("cit-split --roff | mandoc -T utf8").out, "--group-by '^[^_]+'");
}

// What Tab offers at the end of this line, which is broken into words as bash would.
static const char *offers(const char *line)
{
    write_text("tab", ". /usr/share/bash-completion/bash_completion\n"
                      ". " BUILT "bash-completion/completions/cit\n"
                      "COMP_LINE=$1 COMP_POINT=${#1}\n"
                      "read -ra COMP_WORDS <<<\"${1//=/ = }\"\n"
                      "[[ $1 != *' ' ]] || COMP_WORDS+=('')\n"
                      "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                      "read -r _ _ function _ < <(complete -p \"${COMP_WORDS[0]}\")\n"
                      "$function\n"
                      "printf '%s\\n' \"${COMPREPLY[@]}\" | sort -u | xargs echo -n\n");
    return shell_ok("LC_ALL=C bash tab '%s'", line).out;
}

Test(install, bash_completes_commands_options_choices_and_files)
{
    write_text("photos/a.jpg", "");
    write_text("photos.csv", "");
    cr_assert_str_eq(offers("cit ex"), "export");
    cr_assert_str_eq(offers("cit train --mi"), "--minutes");
    cr_assert_str_eq(offers("cit-report --by"), "--by --by-occlusion");
    cr_assert_str_eq(offers("cit-list --subset sev"), "severe-occlusion severe-overlap");
    cr_assert_str_eq(offers("cit export --format=y"), "yolo");
    cr_assert_str_eq(offers("cit-study ab"), "ablation");
    cr_assert_str_eq(offers("cit-detect --draw ph"), "photos");
    cr_assert_str_eq(offers("cit-ingest --json ph"), "photos photos.csv");
    cr_assert_str_eq(offers("cit-ingest --rename-class ph"), "");
    cr_assert_not(g_file_test("cit.db", G_FILE_TEST_EXISTS), "completing ran the command");
}
