// Keeps the back end's speed when other programs compete for the cores.
#pragma once

// From now on, OpenMP's threads sleep in place of spinning whenever they are short of cores.
// Results do not change. Later calls do nothing.
void crowding_watch(void);
