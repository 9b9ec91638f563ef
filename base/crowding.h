// Keeps OpenMP's speed when other programs compete for the cores.
#pragma once

// Lets crowding_watch act. Only a program may decide that, since it starts a thread for good.
void crowding_allow(void);

// From now on, OpenMP's threads sleep in place of spinning whenever they are short of cores.
// Results do not change. Later calls do nothing.
void crowding_watch(void);
