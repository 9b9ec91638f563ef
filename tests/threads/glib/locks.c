// GLib waits on futexes of its own, which ThreadSanitizer cannot see. The linker's --wrap sends
// cit's calls through here, where the order that they impose is declared.
#include <glib.h>
#include <sanitizer/tsan_interface.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(g_mutex_lock);
WRAPPED(g_mutex_unlock);
WRAPPED(g_once_init_enter);
WRAPPED(g_once_init_leave);
WRAPPED(g_async_queue_push);
WRAPPED(g_async_queue_try_pop);

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

gboolean __wrap_g_once_init_enter(volatile void *flag)
{
    const gboolean first = __real_g_once_init_enter(flag);
    __tsan_acquire((void *)flag);
    return first;
}

void __wrap_g_once_init_leave(volatile void *flag, gsize value)
{
    __tsan_release((void *)flag);
    __real_g_once_init_leave(flag, value);
}

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

void *__wrap_g_async_queue_try_pop(GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_try_pop(queue);
    if (item)
        __tsan_acquire(item);
    return item;
}
// NOLINTEND(bugprone-reserved-identifier)
