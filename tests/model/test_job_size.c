// The device, batch and tuning that a run's size leads to.
#include "model/train/job_size.h"

#include <criterion/criterion.h>
#include <omp.h>

static int batch_of(int photos, int side, int epochs, double minutes)
{
    const TrainSettings settled = {.model = "n", .batch = 8, .epochs = epochs, .minutes = minutes};
    return train_accelerator_batch(&settled, side, photos);
}

Test(job_size, an_accelerator_gets_a_larger_batch_only_with_steps_to_spare)
{
    cr_assert_eq(batch_of(60, 320, 300, 20), 8);
    cr_assert_eq(batch_of(670, 320, 300, 20), 16);
    cr_assert_eq(batch_of(100000, 320, 300, 0), 64);
    cr_assert_eq(batch_of(100000, 320, 1, 0), 8);
    cr_assert_eq(batch_of(100000, 1280, 300, 20), 8, "the clock ends it long before the epochs do");
    cr_assert_eq(batch_of(20, 320, 0, 600), 16);
    const TrainSettings paper = {.recipe = "paper", .model = "n", .batch = 16, .epochs = 600};
    cr_assert_eq(train_accelerator_batch(&paper, 640, 100000), 16);
}

Test(job_size, only_a_long_run_repays_tuning)
{
    cr_assert(train_repays_tuning(&(TrainSettings){.batch = 16, .epochs = 600}, 670));
    cr_assert(train_repays_tuning(&(TrainSettings){.batch = 8, .minutes = 30}, 60));
    cr_assert_not(train_repays_tuning(&(TrainSettings){.batch = 8, .minutes = 2}, 60));
    cr_assert_not(
        train_repays_tuning(&(TrainSettings){.batch = 8, .epochs = 300, .minutes = 20}, 60));
}

Test(job_size, only_a_run_that_is_known_to_be_short_counts_as_short)
{
    omp_set_num_threads(2);
    cr_assert_lt(train_cpu_seconds(&(TrainSettings){.epochs = 1, .size = 320}, 60), 2);
    cr_assert_gt(train_cpu_seconds(&(TrainSettings){.epochs = 1, .model = "s"}, 60), 20);
    cr_assert_gt(train_cpu_seconds(&(TrainSettings){.epochs = 100}, 60), 20);
    cr_assert_gt(train_cpu_seconds(&(TrainSettings){0}, 60), 1e6);
    cr_assert_eq(train_cpu_seconds(&(TrainSettings){.minutes = 2}, 60), 120);
}
