// The GPU kit: packed, rehearsed on the CPU, and rebuilt. Rendered scenes stand for its photos.
#include "tests/cuda/harness_device.h"

TestSuite(cuda_kit, .init = harness_enter, .fini = sandbox_leave);

static Outcome pack(void)
{
    return shell_ok("here=$PWD && cd '%s' && KIT_PLAIN=1 cuda/kit/pack \"$CIT_BIN/..\" "
                    "\"$here/orchard\" \"$here/kit\"",
                    source_path("."));
}

static void make_kit(void)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the kit is not made of sanitized programs");
#endif
    g_free(harness_file("")); // skips the test where nothing was built
    shell_ok("cit-synth orchard/photos --count 40 --size 128 && mkdir orchard/splits && "
             "cd orchard/photos && for x in *.xml; do echo ${x%%.xml}; done >../splits/val.txt");
    assert_contains(pack().out, "Packing the libraries");
}

Test(cuda_kit, rehearses_the_main_job_and_carries_on_from_a_report)
{
    make_kit();
    const Outcome first = shell_ok("kit/run --device cpu --report one machine main_job fp16");
    assert_contains(first.out, "PASSED main_job");
    assert_contains(first.out, "SKIPPED fp16");
    shell_ok("test -s one/report.html && mkdir cit && echo kept >cit/engine && "
             "tar czf one/engines.tar.gz cit && chmod a-w one/*");
    shell_ok("printf 'PASSED %%s\\n' operations networks full_size repeating >passed && "
             "cat one/summary.txt passed >summary.txt && mv -f summary.txt one");
    const Outcome second = shell_ok("kit/run --device cpu --from one --report two checks");
    cr_assert_null(strstr(second.out, "main_job"), "%s", second.out);
    assert_contains(second.out, "SKIPPED sanitizer");
    assert_contains(shell_ok("cat two/summary.txt").out, "PASSED main_job");
    cr_assert_str_eq(shell_ok("tar xzOf two/engines.tar.gz cit/engine").out, "kept\n");
}

// Like cit-train on a GPU that has hung, this interpreter does not end on TERM.
Test(cuda_kit, stops_a_stage_that_hangs_and_keeps_to_its_time)
{
    make_kit();
    write_text("python",
               "#!/bin/sh\ncase $2 in *timm) trap '' TERM; sleep 30; touch \"$0.lived\";; esac\n");
    const Outcome outcome = shell("chmod +x python && PYTHON=$PWD/python kit/run --device cpu "
                                  "--seconds 8 torch_eager speed_n");
    cr_assert_eq(outcome.status, 1, "%s", outcome.err);
    assert_contains(outcome.out, "TIMEOUT torch_eager");
    assert_contains(outcome.out, "Left for another call: speed_n.");
    cr_assert_not(g_file_test("python.lived", G_FILE_TEST_EXISTS));
}

// The kernels take long to compile, so an nvcc that copies the build's own stands in.
Test(cuda_kit, takes_a_fix_without_new_libraries_or_builds_it_from_the_source)
{
    make_kit();
    cr_assert_null(strstr(pack().out, "Packing"));
    write_text("nvcc", "#!/bin/bash\n"
                       "cp \"$CIT_DEVICE_CODE/$(basename \"${@: -3:1}\" .cu).o\" \"${@: -1}\"\n");
    shell_ok("chmod +x nvcc && mkdir source && cd '%s' && cp -R base cuda model \"$OLDPWD/source\"",
             source_path("."));
    shell_ok("sed -i 's/^    struct cudaDeviceProp card;/&\\n    if (index == 7) return "
             "error_set(error, ERROR_FAILURE, \"the fix is in\"), NULL;/' source/cuda/backend.c");
#define REBUILD "NVCC=$PWD/nvcc CUDA_HOME=\"$CIT_CUDA_HOME\" kit/run --rebuild source "
    const Outcome fixed = shell(REBUILD "--device cuda:7 operations");
    assert_contains(fixed.out, "the fix is in");
    cr_assert_eq(fixed.status, 1);
    shell_ok("echo >>source/model/backend.h");
    assert_contains(shell(REBUILD "--device cpu machine").out, "run make gpu-kit");
}
