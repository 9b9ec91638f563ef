// Union-find over photos. `parent` starts as each photo's own index.
#pragma once

static inline int forest_root(int *parent, int photo)
{
    while (parent[photo] != photo)
        photo = parent[photo] = parent[parent[photo]];
    return photo;
}

// A tree's root is its lowest index, whatever the order of the joins.
static inline void forest_join(int *parent, int a, int b)
{
    a = forest_root(parent, a);
    b = forest_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}
