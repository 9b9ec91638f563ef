#include "model/nets/cspdarknet.h"

#include "model/nets/blocks.h"
#include "model/nets/name.h"

void cspdarknet(Graph *graph, int channels, int photos, int features[HEAD_LEVELS])
{
    const int depths[] = {1, 2, 3, 1};
    int x = cbs(graph, photos, "darknet.stem", channels, 6, 2);
    for (int stage = 0; stage < (int)G_N_ELEMENTS(depths); stage++) {
        channels *= 2;
        x = cbs(graph, x, name_of("darknet.%d.down", stage).text, channels, 3, 2);
        x = c3(graph, x, name_of("darknet.%d.c3", stage).text, channels, depths[stage], true);
        if (stage > 0)
            features[stage - 1] = x;
    }
}
