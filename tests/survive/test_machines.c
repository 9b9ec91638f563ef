// cit keeps within what a container, a Slurm job or ulimit allows, and blames no file for it.
#include "base/cgroup.h"
#include "base/memory.h"
#include "tests/ingest/folder.h"

TestSuite(machines, .init = sandbox_enter, .fini = sandbox_leave);

Test(machines, the_tightest_of_nested_version_2_groups_holds)
{
    write_text("proc/self/cgroup", "0::/job/step\n");
    write_text("sys/fs/cgroup/job/step/memory.max", "max\n");
    write_text("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    write_text("sys/fs/cgroup/job/step/pids.max", "max\n");
    cr_assert(cgroup_memory_left(".") == INT64_MAX && cgroup_cores(".") == INT64_MAX &&
              cgroup_threads_left(".") == INT64_MAX);

    write_text("sys/fs/cgroup/job/memory.max", "9000\n");
    write_text("sys/fs/cgroup/job/memory.current", "5000\n");
    write_text("sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 2000\nactive_file 1000\n");
    write_text("sys/fs/cgroup/cpu.max", "250000 100000\n");
    write_text("sys/fs/cgroup/job/pids.max", "20\n");
    write_text("sys/fs/cgroup/job/pids.current", "4\n");
    cr_assert_eq(cgroup_memory_left("."), 7000);
    cr_assert_eq(cgroup_cores("."), 3);
    cr_assert_eq(cgroup_threads_left("."), 16);
    write_text("sys/fs/cgroup/job/step/memory.high", "6000\n");
    cr_assert_eq(cgroup_memory_left("."), 6000);
}

Test(machines, a_version_1_container_sees_its_own_group_at_the_top)
{
    write_text("proc/self/cgroup",
               "5:cpuset:/\n4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n0::/\n");
    write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    cr_assert(cgroup_memory_left(".") == INT64_MAX && cgroup_cores(".") == INT64_MAX);

    write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
    write_text("sys/fs/cgroup/memory/memory.usage_in_bytes", "5000\n");
    write_text("sys/fs/cgroup/memory/memory.stat",
               "inactive_file 1\ntotal_inactive_file 2000\ntotal_active_file 500\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    cr_assert_eq(cgroup_memory_left("."), 6500);
    cr_assert_eq(cgroup_cores("."), 1);
}

Test(machines, a_slurm_job_has_the_memory_and_cores_that_it_was_granted)
{
    g_setenv("SLURM_CPUS_PER_TASK", "1", TRUE);
    g_setenv("SLURM_MEM_PER_NODE", "0", TRUE); // all of the node's
    g_setenv("SLURM_MEM_PER_CPU", "700", TRUE);
    cr_assert(memory_available() > 0 && memory_available() < 700 << 20);
    static const char doctor[] = "cit-doctor --device cpu --only optimiser";
    assert_contains(shell_ok("unset OMP_NUM_THREADS; %s", doctor).out, "CPU, 1 thread,");
    assert_contains(shell_ok("OMP_NUM_THREADS=3 %s", doctor).out, "CPU, 3 threads,");
    assert_contains(shell_ok("SLURM_MEM_PER_NODE=100 OMP_NUM_THREADS=3 %s", doctor).out,
                    "CPU, 1 thread,");
}

// The files are left to settle, or ingest would look at them again in any case.
static void assert_read_once_the_machine_can(const char *lack, const char *cause)
{
    write_voc_file("p/a.xml", "96 64", "ripe 20 10 60 50");
    shell_ok("cp '%s' p/a.heic && sleep 0.1", source_path("tests/image/pictures/turned.heic"));
    assert_contains(shell_ok("%s cit-ingest p", lack).err, cause);
    shell_ok("cit-ingest");
    assert_photo("p/a.heic", "labelled", "ripe 20 10 60 50");
}

Test(machines, a_lack_of_memory_is_no_verdict_on_a_photo)
{
    assert_read_once_the_machine_can("SLURM_MEM_PER_NODE=1", "a.heic: not enough memory");
}

Test(machines, a_missing_plug_in_is_no_verdict_on_a_photo)
{
    assert_read_once_the_machine_can(
        "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$CIT_BIN/../no_hevc.so\"",
        "has no decoder for HEIC");
}

// ASan reserves terabytes.
#ifndef __SANITIZE_ADDRESS__
Test(machines, a_jpeg_that_libjpeg_has_no_memory_for_is_not_damaged)
{
    // A progressive one, whose header now says 8192 x 8192.
    shell_ok(
        "mkdir p && LC_ALL=C sed 's/\\x11\\x08\\x00@\\x00`/\\x11\\x08 \\x00 \\x00/' '%s' >p/a.jpg"
        " && sleep 0.1",
        source_path("tests/image/pictures/progressive.jpg"));
    assert_contains(shell_ok("ulimit -d 100000; cit-ingest p").err, "a.jpg: not enough memory");
    assert_contains(shell_ok("cit-ingest").err, "a.jpg: damaged JPEG");
}

Test(machines, training_under_ulimit_finishes_or_says_why_not)
{
    shell_ok("cit-synth p --count 10 --size 64 && cit-ingest p && cit-split");
    int megabytes = 250;
    for (;; megabytes += 150) {
        cr_assert_lt(megabytes, 3000);
        const Outcome outcome = shell("ulimit -v %d; OMP_NUM_THREADS=%d cit-train --device cpu"
                                      " --epochs 1 --size 64 --batch 2",
                                      megabytes << 10, megabytes < 500 ? 64 : 1);
        if (outcome.status == 0)
            break;
        // The loader's own refusal, where the libraries alone are larger.
        if (outcome.status == 127)
            continue;
        cr_assert_eq(outcome.status, 1, "%d MB: %s", megabytes, outcome.err);
        assert_contains(outcome.err, "memory");
    }
}
#endif
