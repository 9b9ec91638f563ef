// Decoding and the two heads' losses, which need no vector kernels.
#pragma once

#include "cpu/task.h"
#include "model/maths/loss.h"

void cpu_decode(const Task *task);
void cpu_loss(const Task *task);
size_t cpu_loss_scratch(const Task *task); // in floats

// The parts of the loss.
void cpu_anchor_loss(const Task *task);
size_t cpu_anchor_scratch(const Task *task);
void cpu_aligned_loss(const Task *task);
size_t cpu_aligned_scratch(const Task *task);

const TruthRow *task_truths(const Task *task, int photo, int *count);
// Writes the loss from each photo's LOSS_TERMS.
void task_sum_terms(const Task *task, const float *photo_terms);
