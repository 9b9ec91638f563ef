#include "cli/command.h"
#include "cli/json.h"
#include "model/check/int8.h"
#include "model/check/optimiser.h"
#include "model/check/trial.h"

#include <stdlib.h>

enum { KEY_DEVICE = 256, KEY_NETWORKS, KEY_ONLY, KEY_VERBOSE };

typedef struct {
    DeviceChoice device;
    const char *only;
    bool networks, verbose, json;
    int passed, failed;
} Visit;

#define OPTIMISER_CHECK "optimiser"
#define IN_INT8 " in int8"

static bool is_wanted(const Visit *visit, const char *check)
{
    return !visit->only || g_str_match_string(visit->only, check, FALSE);
}

static bool is_wanted_in_int8(const Visit *visit, const Case *check)
{
    g_autofree char *name = g_strconcat(check->name, IN_INT8, NULL);
    return case_has_int8(check) && is_wanted(visit, name);
}

static bool wants_any(const Visit *visit, const Case *cases, int count, bool int8)
{
    for (const Case *check = cases; check < cases + count; check++)
        if (is_wanted(visit, check->name) || (int8 && is_wanted_in_int8(visit, check)))
            return true;
    return false;
}

static bool has_work(const Visit *visit, bool networks, bool int8)
{
    return is_wanted(visit, OPTIMISER_CHECK) ||
           wants_any(visit, check_cases, check_case_count, int8) ||
           (networks && wants_any(visit, network_cases, network_case_count, int8));
}

static void refuse_empty_choice(const Visit *visit, struct argp_state *state)
{
    const bool int8 = visit->device.kind != DEVICE_CUDA;
    if (!has_work(visit, visit->networks, int8))
        argp_error(state, "--only '%s' picks no check; %s", visit->only,
                   has_work(visit, true, int8)   ? "add --networks"
                   : has_work(visit, true, true) ? "only the CPU has int8"
                                                 : "without it, --verbose lists them");
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Visit *visit = state->input;
    Error error;
    switch (key) {
    case KEY_DEVICE:
        if (!device_parse(value, &visit->device, &error))
            argp_error(state, "%s", error.message);
        return 0;
    case KEY_NETWORKS:
        visit->networks = true;
        return 0;
    case KEY_ONLY:
        visit->only = value;
        return 0;
    case KEY_VERBOSE:
        visit->verbose = true;
        return 0;
    case ARGP_KEY_END:
        refuse_empty_choice(visit, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// `failure` is NULL for a pass, and `difference` NaN where none was measured.
static void tell(Visit *visit, const char *device, const char *check, double difference,
                 const Error *failure)
{
    *(failure ? &visit->failed : &visit->passed) += 1;
    if (visit->json)
        json_print_line(json_pack("{ss ss sb so so}", "device", device, "check", check, "ok",
                                  !failure, "difference",
                                  json_rounded(isfinite(difference) ? difference : NAN, 9),
                                  "problem", json_text(failure ? failure->message : NULL)));
    else if (failure)
        printf("  FAILED  %s\n", failure->message);
    else if (visit->verbose && isnan(difference))
        printf("  ok      %s\n", check);
    else if (visit->verbose)
        printf("  ok      %-48s differs by %.1e\n", check, difference);
    fflush(stdout); // a later check may hang or crash
}

static void run_cases(Visit *visit, const char *name, Device *device, Device *standard,
                      const Case *cases, int count)
{
    for (const Case *check = cases; check < cases + count; check++) {
        Error error;
        if (is_wanted(visit, check->name)) {
            Difference difference = {.error = NAN};
            const bool ok = check_device(check, device, standard, &difference, &error);
            tell(visit, name, check->name, difference.error, ok ? NULL : &error);
        }
        if (device->int8_weight_bits && is_wanted_in_int8(visit, check)) {
            g_autofree char *in_int8 = g_strconcat(check->name, IN_INT8, NULL);
            Difference difference = {.error = NAN};
            const bool ok = check_int8(check, device, &difference, &error);
            tell(visit, name, in_int8, difference.error, ok ? NULL : &error);
        }
    }
}

static void examine(Visit *visit, const char *name, Device *device)
{
    if (visit->json)
        json_print_line(json_pack("{ss so ss}", "device", name, "description",
                                  json_text(device->description), "libraries", device->libraries));
    else
        printf("%s: %s (%s)\n", name, device->description, device->libraries);
    const Visit before = *visit;
    Error error;
    run_cases(visit, name, device, NULL, check_cases, check_case_count);
    if (is_wanted(visit, OPTIMISER_CHECK))
        tell(visit, name, OPTIMISER_CHECK, NAN, check_optimiser(device, &error) ? NULL : &error);
    if (visit->networks) {
        // The CPU is checked against the reference, and a GPU against the CPU.
        g_autoptr(Device) cpu =
            device->is_accelerator ? cpu_backend.open(0, PRECISION_FP32, &error) : NULL;
        run_cases(visit, name, device, cpu, network_cases, network_case_count);
    }
    if (!visit->json)
        printf("  checks passed: %d, failed: %d\n", visit->passed - before.passed,
               visit->failed - before.failed);
}

// In its fastest precision and in fp32. Returns whether there is such a device.
static bool examine_both(Visit *visit, const char *name, const Backend *backend, int index,
                         Error *error)
{
    g_autoptr(Device) fastest = backend->open(index, PRECISION_AUTO, error);
    if (!fastest)
        return false;
    examine(visit, name, fastest);
    if (fastest->activation_type == TYPE_F32)
        return true;
    g_autoptr(Device) exact = backend->open(index, PRECISION_FP32, error);
    if (exact)
        examine(visit, name, exact);
    else
        tell(visit, name, "opening", NAN, error);
    return true;
}

// The one asked for, or all. Having none is a failure only if one was asked for.
static void examine_gpus(Visit *visit)
{
    const bool asked = visit->device.kind == DEVICE_CUDA;
    Error error;
    const Backend *backend = cuda_backend_load(&error);
    int found = 0;
    for (; backend && !(asked && found); found++) {
        g_autofree char *name = g_strdup_printf("cuda:%d", visit->device.index + found);
        if (!examine_both(visit, name, backend, visit->device.index + found, &error))
            break;
    }
    if (found)
        return;
    if (asked)
        tell(visit, "cuda", "opening", NAN, &error);
    else if (visit->json)
        json_print_line(json_pack("{ss so}", "device", "cuda", "absent", json_text(error.message)));
    else
        printf("cuda: not available: %s\n", error.message);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"device", KEY_DEVICE, "NAME", 0, "Only cpu, cuda or cuda:N (default: all there are)", 0},
        {"networks", KEY_NETWORKS, NULL, 0, "Check the whole networks n and s too", 0},
        {"only", KEY_ONLY, "WORDS", 0, "Only the checks with these words in their name", 0},
        {"verbose", KEY_VERBOSE, NULL, 0, "List the checks that pass too", 0},
        {0},
    };
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .doc = "Show the libraries and devices that cit uses, and check every operation and its "
               "gradient on each device against a plain reference. Exits with 1 if a check fails.\v"
               "Example:\n  cit-doctor\n  cit-doctor --device cuda --networks --verbose",
    };
    Visit visit = {0};
    visit.json = command_parse(&parser, TAKES_JSON, argc, argv, &visit).json;
    if (visit.json)
        json_print_line(json_pack("{ss ss}", "compiler", __VERSION__, "libraries", BUILT_WITH));
    else
        printf("Built by compiler %s with %s\n", __VERSION__, BUILT_WITH);
    Error error;
    if (visit.device.kind != DEVICE_CUDA && !examine_both(&visit, "cpu", &cpu_backend, 0, &error))
        tell(&visit, "cpu", "opening", NAN, &error);
    if (visit.device.kind != DEVICE_CPU)
        examine_gpus(&visit);
    return visit.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command doctor_command = {"doctor", 99, "Show versions and devices, and check each device",
                                run};
