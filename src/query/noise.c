#include "query/noise.h"

#include <math.h>

/* The chance that any row of a report is significant by accident. */
#define FALSE_ALARM_CHANCE 0.05
/* With more degrees of freedom, Student's distribution is taken for the normal one. */
#define NORMAL_FREEDOM 200

struct amount *ledger_row(struct ledger *ledger, size_t row)
{
    if ((row + 1) * ledger->run_count > ledger->amounts.count || !ledger->amounts.items)
        vector_resize(&ledger->amounts, (row + 1) * ledger->run_count);
    return ledger->amounts.items + row * ledger->run_count;
}

void ledger_add(struct ledger *ledger, size_t row, const struct comparison *comparison,
                const struct compared_run *run, const uint64_t *cost)
{
    struct amount *amount = ledger_row(ledger, row) + (run - comparison->runs.items);
    amount->cost += cost[run->view.weight];
    amount->samples += cost[COST_SAMPLES];
}

void ledger_cleanup(struct ledger *ledger)
{
    vector_free(&ledger->amounts);
}

/* The chance that |t| exceeds sqrt(freedom) * tan(angle): a finite series in the cosine. */
static double student_tail(double angle, unsigned freedom)
{
    bool is_odd = freedom % 2;
    double cosine = cos(angle), term = is_odd ? cosine : 1, sum = 0;
    for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double noise_critical_value(double chance, double degrees_of_freedom)
{
    enum { HALVINGS = 30, FARTHEST_NORMAL = 10 };
    bool is_normal = degrees_of_freedom > NORMAL_FREEDOM;
    unsigned freedom = is_normal ? 0 : (unsigned)degrees_of_freedom;
    double low = 0, high = is_normal ? FARTHEST_NORMAL : M_PI_2;
    for (int halving = 0; halving < HALVINGS; halving++) {
        double middle = (low + high) / 2;
        double tail = is_normal ? erfc(middle * M_SQRT1_2) : student_tail(middle, freedom);
        *(tail > chance ? &low : &high) = middle;
    }
    return is_normal ? low : sqrt(freedom) * tan(low);
}

/* The means over one side's runs. */
struct side_figures {
    double runs, cost, samples, step;
    double squares; /* the sum of the costs' squared deviations */
    bool lacks_samples;
};

static double step_of(const struct compared_run *run, const struct amount *amount)
{
    /* Periods may adapt, and allocations differ in size. */
    return !run->lacks_samples && !view_is_stall_event(&run->view, run->view.weight) &&
                   amount->samples && amount->cost
               ? run->scale * (double)amount->cost / (double)amount->samples
               : run->scale * run->step;
}

static struct side_figures figures_of(const struct comparison *comparison, enum side side,
                                      const struct amount *amounts, bool is_measured)
{
    struct side_figures figures = {0};
    FOR_EACH (run, &comparison->runs) {
        if (run->side != side)
            continue;
        const struct amount *amount = &amounts[run - comparison->runs.items];
        double cost = (double)amount->cost * (is_measured ? 1 : run->scale);
        double step = is_measured ? MEASURED_STEP_NS : step_of(run, amount);
        double deviation = cost - figures.cost;
        figures.lacks_samples |= run->lacks_samples;
        figures.runs++;
        figures.cost += deviation / figures.runs;
        figures.squares += deviation * (cost - figures.cost);
        figures.samples += ((double)amount->samples - figures.samples) / figures.runs;
        figures.step += (step - figures.step) / figures.runs;
    }
    return figures;
}

static double critical_value_for(struct noise_model *model, double chance, double freedom)
{
    uint64_t bits;
    memcpy(&bits, &chance, sizeof bits);
    struct critical_value *known = &model->known[hash_u64(bits) % KNOWN_CRITICAL_VALUES];
    if (known->chance != chance || known->freedom != freedom)
        *known = (struct critical_value){chance, freedom, noise_critical_value(chance, freedom)};
    return known->value;
}

static double noise_of(struct noise_model *model, const struct side_figures *a,
                       const struct side_figures *b, double randomness, double chance)
{
    /* If nothing has changed, both sides estimate one cost, the finer sampled the better. */
    double grain_a = a->step / a->runs, grain_b = b->step / b->runs;
    double common = (a->cost * grain_b + b->cost * grain_a) / (grain_a + grain_b);
    double variance = randomness * common * (grain_a + grain_b), freedom = INFINITY;
    double spare_runs = a->runs + b->runs - 2;
    if (spare_runs > 0) {
        double sampling = randomness * common * ((a->runs - 1) * a->step + (b->runs - 1) * b->step);
        double excess = (a->squares + b->squares - sampling) / spare_runs;
        double between_runs = excess * (1 / a->runs + 1 / b->runs);
        /* Satterthwaite's rule: only this part of the variance is itself an estimate. */
        if (excess > 0) {
            variance += between_runs;
            freedom = spare_runs * pow(variance / between_runs, 2);
        }
    }
    /* Half a sample, as counts come in whole ones. */
    return critical_value_for(model, chance, freedom) * sqrt(variance) + fmax(grain_a, grain_b) / 2;
}

static uint64_t rounded(double amount)
{
    return (uint64_t)fmin(round(amount), 0x1p63);
}

static struct difference judge(struct noise_model *model, const struct side_figures *a,
                               const struct side_figures *b, double randomness, double chance)
{
    struct difference difference = {
        {rounded(a->cost), rounded(b->cost)},
        {rounded(a->samples), rounded(b->samples)},
        a->cost + b->cost > 0 ? noise_of(model, a, b, randomness, chance) : 0,
        .has_samples = !a->lacks_samples && !b->lacks_samples};
    difference.is_significant = fabs(difference_amount(&difference)) > difference.noise;
    return difference;
}

struct noise_model noise_model_of(const struct comparison *comparison)
{
    struct noise_model model = {0};
    FOR_EACH (run, &comparison->runs)
        model.whole += compared_run_cost(run) / (double)comparison->run_counts[run->side];
    return model;
}

struct difference difference_of_part(const struct comparison *comparison, struct noise_model *model,
                                     const struct amount *amounts)
{
    struct side_figures a = figures_of(comparison, BASELINE, amounts, model->is_measured),
                        b = figures_of(comparison, CANDIDATE, amounts, model->is_measured);
    /* Each row gets its share of the chance, so that many rows raise no more alarms than few. */
    double share = model->whole > 0 ? fmin((a.cost + b.cost) / model->whole, 1) : 1;
    return judge(model, &a, &b, 1, FALSE_ALARM_CHANCE * share);
}

struct difference difference_of_total(const struct comparison *comparison,
                                      const struct amount *amounts, double randomness)
{
    struct side_figures a = figures_of(comparison, BASELINE, amounts, false),
                        b = figures_of(comparison, CANDIDATE, amounts, false);
    /* Only a rise raises an alarm, so each direction may have the whole chance. */
    return judge(&(struct noise_model){0}, &a, &b, randomness, 2 * FALSE_ALARM_CHANCE);
}

double difference_percent(const struct difference *difference)
{
    double amount = difference_amount(difference);
    return difference->costs[BASELINE] ? 100 * amount / (double)difference->costs[BASELINE]
           : amount > 0                ? INFINITY
                                       : 0;
}
