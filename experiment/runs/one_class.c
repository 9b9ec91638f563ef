#include "experiment/runs/one_class.h"

#include "model/starter/starter.h"

static const char *const CLASSES[] = {STARTER_CLASS, NULL};

OneClassView *dataset_as_one_class(const Dataset *dataset)
{
    if (dataset_is_one_class_view(dataset))
        return g_rc_box_acquire((Dataset *)dataset);
    Dataset *view = g_rc_box_dup(sizeof *dataset, (Dataset *)dataset);
    Photo *photos = g_memdup2(dataset->photos, dataset->photo_count * sizeof *photos);
    for (Photo *photo = photos; photo < photos + dataset->photo_count; photo++) {
        Fruit *fruit = g_memdup2(photo->fruit, photo->fruit_count * sizeof *fruit);
        for (int i = 0; i < photo->fruit_count; i++)
            fruit[i].class_index = 0;
        photo->fruit = fruit;
    }
    view->photos = photos;
    view->classes = CLASSES;
    view->class_count = 1;
    return view;
}

static void view_clear(void *cleared)
{
    OneClassView *view = cleared;
    for (int i = 0; i < view->photo_count; i++)
        g_free((Fruit *)view->photos[i].fruit);
    g_free((Photo *)view->photos);
}

void one_class_release(OneClassView *view)
{
    if (view)
        g_rc_box_release_full((Dataset *)view, view_clear);
}

bool dataset_is_one_class_view(const Dataset *dataset)
{
    return dataset->classes == CLASSES;
}
