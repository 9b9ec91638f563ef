#include "count/totals/records.h"
#include "count/harvest/forms.h"

static void put_amount(json_t *record, const char *key, Amount amount, int decimals)
{
    record_put(record, key, "", amount.value, decimals);
    record_put(record, key, "_low", amount.low, decimals);
    record_put(record, key, "_high", amount.high, decimals);
}

static json_t *put_yield(json_t *record, const Harvest *harvest, Yield yield)
{
    record_put(record, LEVEL_NAMES[harvest->survey->level], "s", yield.trees, 0);
    record_put(record, "hand_counts", "", yield.hand_counts, 0);
    put_amount(record, "harvest_fruit", yield.fruit, 0);
    put_amount(record, "harvest_kg", yield.kg, 1);
    record_put(record, "more_to_halve", "", yield.more_to_halve, 0);
    return record;
}

void harvest_extend_records(const Harvest *harvest, json_t *blocks)
{
    for (int i = 0; i < harvest->survey->block_count; i++)
        put_yield(json_array_get(blocks, i), harvest, harvest->blocks[i]);
}

json_t *harvest_json(const Harvest *harvest)
{
    const Survey *survey = harvest->survey;
    const FitSummary fit = fit_summary(harvest->fit);
    json_t *whole = put_yield(json_object(), harvest, harvest->all), *blocks = json_array();
    record_put(whole, "camera_fruit", "", harvest->all.camera, 0);
    record_put(whole, "slope", "", fit.slope, 6);
    record_put(whole, "correlation", "", fit.correlation, 4);
    record_put(whole, "leave_one_out_error", "", fit.left_out_error, 2);
    record_put(whole, "leave_one_out_fraction", "", fit.left_out_fraction, 4);
    g_autofree char *outlier = harvest->outlier ? place_words(harvest->outlier->names) : NULL;
    json_object_set_new(whole, "outlier", json_text(outlier));
    for (const SurveyedBlock *block = survey->blocks; block < survey->blocks + survey->block_count;
         block++) {
        json_t *record = json_pack("{so}", "block", json_text(block->plot->names[LEVEL_BLOCK]));
        record_put(record, "intercept", "", fit_predict(harvest->fit, block->line, (Stand){1, 0}),
                   4);
        record_put(record, "camera_fruit", "", plot_fruit(block->plot), 0);
        json_array_append_new(blocks, record);
    }
    harvest_extend_records(harvest, blocks);
    json_object_set_new(whole, "blocks", blocks);
    return whole;
}
