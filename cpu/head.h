// The detection head on the CPU: OP_DECODE and OP_LOSS.
#pragma once

#include "cpu/task.h"

void cpu_decode(const Task *task);
void cpu_loss(const Task *task);
