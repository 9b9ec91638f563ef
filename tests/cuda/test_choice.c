// --device and cit-doctor, through the commands.
#include "tests/cuda/harness_device.h"
#include "tests/support/json_output.h"

TestSuite(cuda_choice, .init = harness_enter, .fini = sandbox_leave);

Test(cuda_choice, the_doctor_checks_the_cpu_and_says_why_there_is_no_gpu)
{
    const Outcome outcome = shell_ok("CUDA_VISIBLE_DEVICES= ASAN_OPTIONS=protect_shadow_gap=0 "
                                     "cit-doctor --only pooling --verbose");
    assert_contains(outcome.out, "oneDNN");
    assert_contains(outcome.out, "ok      max pooling");
    assert_contains(outcome.out, "cuda: not available: ");
    assert_contains(shell_ok("cit-doctor --device CPU --only optimiser --json").out,
                    "\"optimiser\", \"ok\": true");
}

Test(cuda_choice, wrong_names_are_wrong_usage)
{
    const char *const names[] = {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda0", "cuda:99999999999",
                                 ""};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Error error;
        cr_assert_null(device_open(names[i], PRECISION_AUTO, NULL, &error), "%s", names[i]);
        cr_assert_eq(error.kind, ERROR_USAGE);
    }
}

Test(cuda_choice, the_doctor_names_what_a_gpu_gets_wrong)
{
    harness_install();
    assert_contains(shell_ok("bin/cit doctor --device cuda:0 --only grouped").out,
                    "cuda:0: Stand-in, bf16");
    const Outcome wrong =
        shell("STANDIN_FAULT=%d bin/cit doctor --only grouped", FAULT_WRONG_REPLAY);
    cr_assert_eq(wrong.status, 1);
    assert_contains(wrong.out, "FAILED  in \"grouped convolutions\"");
}

// Muon is slow on the harness, so one step; and a copy of cit that loads the harness.
static void prepare_dataset(void)
{
    harness_install();
    shell_ok(
        "cit-synth photos --count 4 --size 64 && cit-ingest photos && cit-split --counts 2:1:1");
    shell_ok("cp '%s' start.safetensors", source_path("model/starter/weights.safetensors"));
}

// With weights to start from, the job's size is not known when the device is chosen.
#define SMALL_JOB "bin/cit train --epochs 1 --size 64 --batch 2"
#define TRAIN SMALL_JOB " --weights start.safetensors"

Test(cuda_choice, a_gpu_that_differs_from_the_cpu_is_an_error_or_a_stated_fall_back)
{
    prepare_dataset();
    const Outcome forced = shell("STANDIN_FAULT=%d " TRAIN " --device cuda", FAULT_WRONG_REPLAY);
    cr_assert_eq(forced.status, 1);
    assert_contains(forced.err, "differs from the CPU's");
    const Outcome automatic = shell_ok("STANDIN_FAULT=%d " TRAIN, FAULT_WRONG_REPLAY);
    assert_contains(automatic.err, "Using the CPU: the GPU (Stand-in, bf16) failed its check");
    assert_contains(automatic.err, "photos; CPU");
}

Test(cuda_choice, without_a_library_of_cudnn_the_cpu_takes_over)
{
    prepare_dataset();
    const Outcome outcome = shell_ok("STANDIN_FAULT=%d " TRAIN, FAULT_NO_CUBLAS);
    assert_contains(outcome.err, "Using the CPU: cuDNN cannot load libcublasLt");
}

// Only the check would notice this fault, since a plan's first run is not a replay.
Test(cuda_choice, a_passed_check_is_remembered_until_cit_changes)
{
    harness_install();
#define ONE_PHOTO "STANDIN_FAULT=%d bin/cit detect photos --size 64 --device cuda"
    shell_ok("cit-synth photos --count 1 --size 64");
    shell_ok(ONE_PHOTO, FAULT_NONE);
    shell_ok(ONE_PHOTO, FAULT_WRONG_REPLAY);
    shell_ok("touch -d yesterday bin/cit");
    assert_contains(shell(ONE_PHOTO, FAULT_WRONG_REPLAY).err, "failed its check");
}

Test(cuda_choice, small_jobs_do_not_start_the_gpu)
{
    prepare_dataset();
    assert_contains(shell_ok(SMALL_JOB).err, "photos; CPU");
    shell_ok("bin/cit eval && bin/cit detect photos && cit-synth new --count 1 --size 64 && "
             "rm new/*.xml && bin/cit prelabel new");
    cr_assert_not(g_file_test("cache/cit", G_FILE_TEST_EXISTS));
    shell_ok("mkdir many && for i in $(seq 20); do echo broken >many/$i.jpg; done");
    shell("OMP_NUM_THREADS=1 bin/cit detect many --size 4096");
    cr_assert(g_file_test("cache/cit", G_FILE_TEST_EXISTS));
}

// The photos are cut short after their headers, which are all that the choice goes by.
Test(cuda_choice, a_few_photos_are_no_small_job_if_they_take_many_tiles)
{
    harness_install();
    shell_ok("cit-synth photos --count 1 --size 4000x3000 && for i in $(seq 199); do "
             "head -c 2000 photos/scene0001.jpg >photos/$i.jpg; done && rm photos/scene0001.*");
#define CUT_SHORT "OMP_NUM_THREADS=1 STANDIN_FAULT=%d bin/cit detect photos"
    assert_contains(shell(CUT_SHORT, FAULT_NO_CUBLAS).err, "Using the CPU");
    cr_assert_null(strstr(shell(CUT_SHORT " --size 320", FAULT_NO_CUBLAS).err, "Using the CPU"));
}

Test(cuda_choice, a_gpu_is_the_default_and_its_weights_work_on_the_cpu)
{
    prepare_dataset();
    const Outcome trained = shell_ok(TRAIN " --out model.safetensors");
    assert_contains(trained.err, "photos; Stand-in, bf16");
    cr_assert_null(strstr(trained.err, "Timing"), "so short a run does not repay it");
#define FIND                                                                                       \
    "bin/cit detect photos/scene0001.jpg --weights model.safetensors --precision fp32 --conf "     \
    "0.001 --json --device "
    json_auto_t *by_cpu = parsed(shell_ok(FIND "cpu")), *by_gpu = parsed(shell_ok(FIND "cuda"));
    const json_t *on_cpu = json_array_get(json_object_get(by_cpu, "boxes"), 0);
    const json_t *on_gpu = json_array_get(json_object_get(by_gpu, "boxes"), 0);
    const char *const keys[] = {"score", "xmin", "ymax"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        cr_assert_float_eq(number_at(on_cpu, keys[i]), number_at(on_gpu, keys[i]), i ? 0.11 : 2e-4);
}

// Several chunks and batches, so that decoding and suppression run beside the GPU.
Test(cuda_choice, many_photos_count_as_on_the_cpu_and_int8_gives_way_to_half_precision)
{
    harness_install();
    shell_ok("cit-synth photos --count 40 --size 64 && echo broken >photos/zz.jpg");
#define DETECT "OMP_NUM_THREADS=2 bin/cit detect photos --size 64 --conf 0.05 "
    const Outcome on_cpu = shell_ok(DETECT "--precision fp32 --device cpu");
    cr_assert_str_eq(shell_ok(DETECT "--precision fp32 --device cuda").out, on_cpu.out);
    cr_assert(g_regex_match_simple("all 40 photos +[1-9]", on_cpu.out, 0, 0), "%s", on_cpu.out);
    const Outcome int8 =
        shell_ok("bin/cit detect --size 64 --precision int8 --device cuda photos/scene0001.jpg");
    assert_contains(int8.err, "half precision in place of int8 (Stand-in, bf16)");
}

// The least memory in which the harness can train `n` at 64 px with this batch.
static size_t memory_needed(int batch)
{
    g_autoptr(Device) device = harness_open(86, PRECISION_AUTO);
    const NetworkSpec spec = {architecture_named("n"), {.classes = 2}};
    g_autoptr(Graph) params = agyolo_params(&spec);
    Error error;
    g_autoptr(Weights) weights =
        device->backend->weights_new(device, &params->layout, true, &error);
    Standin *standin = harness_load(NULL);
    size_t enough = standin->memory_bytes;
    for (size_t cut = enough / 2; cut >= 4096; cut /= 2) {
        standin->memory_bytes = enough - cut;
        Session session;
        if (session_open(&session, weights, &spec, (NetworkShape){batch, 64, 64, 1}, &error))
            enough -= cut;
        session_close(&session);
    }
    return enough;
}

Test(cuda_choice, a_batch_too_large_for_the_gpu_goes_in_parts)
{
    prepare_dataset();
    assert_contains(shell_ok("STANDIN_MEMORY=%zu " SMALL_JOB " --weights none --device cuda",
                             memory_needed(2) - 8192)
                        .err,
                    "each batch of 2 goes in parts of 1");
}

Test(cuda_choice, a_study_takes_every_gpu_by_default)
{
    prepare_dataset();
    const Outcome outcome = shell_ok("STANDIN_CARDS=2 bin/cit study repeats --seeds 2 --steps 1 "
                                     "--size 64 --batch 2 --optimiser adamw");
    assert_contains(outcome.err, "repeats-all is training (device cuda:0)");
    assert_contains(outcome.err, "repeats-all-seed1 is training (device cuda:1)");
    cr_assert_str_eq(shell_ok("cit-runs --json | grep -c 'Stand-in'").out, "2\n");
}
