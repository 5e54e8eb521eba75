/* The functions of pcgrl.h. They check a request, give it to the compiled driver, and describe what that made. */
#include <stddef.h>

#if defined(_WIN32)
#define PCGRL_API __declspec(dllexport)
#else
#define PCGRL_API __attribute__((visibility("default")))
#endif
#include "pcgrl.h"

#include "constants.h"
#include "memory.h"

#define AREA (WIDTH * HEIGHT)
#define COUNT(table) (int32_t)(sizeof table / sizeof *table)
#define LIST(Kind) struct { const Kind *items; int32_t count; }
/* One of the arrays of the recipe in hand. */
#define ARRAY(Kind, name) ((Kind *)(generator->memory + generator->recipe->arrays.name))

/* tables.py fills these in. */
typedef const char *Text;
typedef int32_t (*Function)(int64_t *block);
typedef int32_t TileThings[2];
typedef struct { int32_t low, high; } Range;
typedef struct { uint32_t offset, source, length; } Segment;
typedef struct { uint32_t offset, function; } CodeWord;
typedef struct { int32_t last_possible; Text reason; } Limit;
/* If the metric is a count, `counted` has a bit for each of its tiles. */
typedef struct { int32_t metric, is_switch, ceiling; int64_t counted; Range playable; Limit below, above; } Aimed;
typedef struct {
    uint32_t size, drive;
    int32_t searched_cells; /* Fewer than AREA where a level is made in a part of a large map. Pins never are. */
    Arrays arrays;
    LIST(Segment) segments;
    LIST(uint32_t) offset_words;
    LIST(CodeWord) code_words;
    LIST(Text) notes;
} Recipe;
typedef struct {
    int32_t recipe, has_pins, is_switched_on[AIMS], highest_lows[AIMS];
    Aim aims[AIMS];
    Range targets[AIMS];
} Case;

__attribute__((unused)) static int32_t go_on(int64_t *block) { return (void)block, 0; }
__attribute__((unused)) static int32_t fail(int64_t *block) { return (void)block, 1; }
#include "tables.h"

struct PcgrlGenerator {
    void *allocated;
    uint8_t *memory;
    const Recipe *recipe;
    int32_t status, attempts_made, attempts;
    uint64_t seed;
    int32_t is_asked[AIMS];
    Range targets[AIMS];
    int64_t pins[AREA];
    PcgrlLevel level;
    PcgrlThing things[2 * AREA];
    PcgrlMetric metrics[METRICS];
    char moves[LONGEST_SOLUTION + 1];
    /* The reason, or a level's fallbacks. */
    char words[1024];
    size_t words_length;
};

static int32_t lower(int32_t one, int32_t other) { return one < other ? one : other; }
static int32_t higher(int32_t one, int32_t other) { return one > other ? one : other; }

static int is_same(Text ours, Text theirs) {
    while (*ours && *ours == *theirs) ours++, theirs++;
    return *ours == *theirs;
}

static void say_letter(PcgrlGenerator *generator, char letter) {
    if (generator->words_length + 1 < sizeof generator->words) generator->words[generator->words_length++] = letter;
    generator->words[generator->words_length] = 0;
}

static void say_number(PcgrlGenerator *generator, int64_t number) {
    if (number < 0) say_letter(generator, '-'), number = -number;
    if (number > 9) say_number(generator, number / 10);
    say_letter(generator, (char)('0' + number % 10));
}

/* Add to the words, and return the status. In the template, % is the next number, and $ the next text. */
static int32_t say(PcgrlGenerator *generator, int32_t status, Text template, const Text *texts, const int64_t *numbers) {
    for (; *template; template++) {
        if (*template == '%') say_number(generator, *numbers++);
        else if (*template != '$') say_letter(generator, *template);
        else for (Text text = *texts++, first = text; *text && text - first < 300; text++) say_letter(generator, *text);
    }
    return generator->status = status;
}
#define TEXTS(...) (const Text[]){__VA_ARGS__}
#define NUMBERS(...) (const int64_t[]){__VA_ARGS__}
#define REFUSE(...) say(generator, PCGRL_BAD_ARGUMENT, __VA_ARGS__)

/* The words of an image hold offsets, and need this machine's addresses. */
static int load_recipe(PcgrlGenerator *generator, const Recipe *recipe) {
    if (generator->recipe == recipe) return 1;
    if (generator->recipe) generator->allocated = zeroed_again(generator->allocated, generator->recipe->size + LINE_BYTES, MEMORY_BYTES + LINE_BYTES);
    generator->recipe = NULL;
    if (!generator->allocated && !(generator->allocated = zeroed(MEMORY_BYTES + LINE_BYTES))) return 0;
    uint8_t *memory = (uint8_t *)generator->allocated + -(uintptr_t)generator->allocated % LINE_BYTES;
    for (int32_t index = 0; index < recipe->segments.count; index++) {
        Segment segment = recipe->segments.items[index];
        __builtin_memcpy(memory + segment.offset, BYTES + segment.source, segment.length);
    }
    for (int32_t index = 0; index < recipe->offset_words.count; index++)
        *(uint64_t *)(memory + recipe->offset_words.items[index]) += (uintptr_t)memory;
    for (int32_t index = 0; index < recipe->code_words.count; index++) {
        CodeWord word = recipe->code_words.items[index];
        *(uint64_t *)(memory + word.offset) = (uintptr_t)FUNCTIONS[word.function];
    }
    generator->memory = memory;
    generator->recipe = recipe;
    return 1;
}

static int32_t take_target(PcgrlGenerator *generator, PcgrlTarget target) {
    if (!target.metric) return REFUSE("A target has no metric.", NULL, NULL);
    int32_t aim = 0, metric = 0;
    while (metric < METRICS && !is_same(GAME.metrics[metric].name, target.metric)) metric++;
    while (aim < AIMS && AIMED[aim].metric != metric) aim++;
    if (metric == METRICS) {
        REFUSE("There is no metric '$'. Choose from:", TEXTS(target.metric), NULL);
        for (aim = 0; aim < AIMS; aim++)
            REFUSE(aim < AIMS - 1 ? " $," : " $.", TEXTS(GAME.metrics[AIMED[aim].metric].name), NULL);
        return generator->status;
    }
    Text name = GAME.metrics[metric].name;
    if (aim == AIMS) return REFUSE("To ask for $, export again with --target $=0..", TEXTS(name, name), NULL);
    if (generator->is_asked[aim]) return REFUSE("There are two targets for $.", TEXTS(name), NULL);
    if (target.low > target.high)
        return REFUSE("The target for $ begins at %, above its end, %.", TEXTS(name), NUMBERS(target.low, target.high));
    const Aimed *aimed = AIMED + aim;
    if (target.high < aimed->below.last_possible)
        return say(generator, PCGRL_IMPOSSIBLE, "No playable level has $ of % or less: $.",
                   TEXTS(name, aimed->below.reason), NUMBERS(target.high));
    if (target.low > aimed->above.last_possible)
        return say(generator, PCGRL_IMPOSSIBLE, "No playable level has $ of % or more: $.",
                   TEXTS(name, aimed->above.reason), NUMBERS(target.low));
    generator->is_asked[aim] = 1;
    generator->targets[aim] = (Range){higher(target.low, 0), lower(target.high, aimed->ceiling)};
    return PCGRL_WORKING;
}

static int32_t take_pin(PcgrlGenerator *generator, PcgrlThing pin) {
    if (!pin.tile) return REFUSE("A pin has no tile.", NULL, NULL);
    if (pin.x < 0 || pin.x >= WIDTH || pin.y < 0 || pin.y >= HEIGHT)
        return REFUSE("The pin at %, % lies outside the %x% map.", NULL, NUMBERS(pin.x, pin.y, WIDTH, HEIGHT));
    int32_t tile = 0;
    while (tile < PLAIN_TILES && !is_same(GAME.tile_names[tile], pin.tile)) tile++;
    if (tile == PLAIN_TILES) {
        REFUSE("There is no tile '$' to pin. Choose from:", TEXTS(pin.tile), NULL);
        for (tile = 0; tile < PLAIN_TILES; tile++)
            REFUSE(tile < PLAIN_TILES - 1 ? " $," : " $.", TEXTS(GAME.tile_names[tile]), NULL);
        return generator->status;
    }
    int64_t *cell = generator->pins + pin.y * WIDTH + pin.x;
    if (*cell != BLANK) return REFUSE("There are two pins at %, %.", NULL, NUMBERS(pin.x, pin.y));
    *cell = tile;
    return PCGRL_WORKING;
}

static int applies(const PcgrlGenerator *generator, const Case *choice, int has_pins) {
    for (int32_t aim = 0; aim < AIMS; aim++) {
        int is_asked = generator->is_asked[aim];
        if (AIMED[aim].is_switch && is_asked != choice->is_switched_on[aim]) return 0;
        if ((is_asked ? generator->targets : choice->targets)[aim].low > choice->highest_lows[aim]) return 0;
    }
    return has_pins == choice->has_pins;
}

static void aim_at_request(PcgrlGenerator *generator, const Case *choice) {
    for (int32_t aim = 0; aim < AIMS; aim++) {
        Range target = generator->targets[aim], playable = AIMED[aim].playable;
        Aim asked = {.kind = TARGET, .low = higher(target.low, playable.low), .high = lower(target.high, playable.high)};
        ARRAY(Aim, aims)[aim] = generator->is_asked[aim] ? asked : choice->aims[aim];
        if (!generator->is_asked[aim]) generator->targets[aim] = choice->targets[aim];
    }
    for (int32_t cell = 0; cell < generator->recipe->searched_cells; cell++) {
        ARRAY(int64_t, tiles)[cell] = generator->pins[cell];
        ARRAY(uint8_t, pins)[cell] = generator->pins[cell] != BLANK;
    }
}

/* As `Count.sketch_obstacle`. Without it, every attempt would search to its very end. */
static int32_t check_pin_counts(PcgrlGenerator *generator) {
    for (int32_t aim = 0; aim < AIMS; aim++) {
        Aim aimed = ARRAY(Aim, aims)[aim];
        int32_t pinned = 0, most = AIMED[aim].playable.high;
        if (aimed.kind == TARGET && aimed.high < most) most = (int32_t)aimed.high;
        for (int32_t cell = 0; AIMED[aim].counted && cell < AREA; cell++)
            pinned += generator->pins[cell] != BLANK && AIMED[aim].counted >> generator->pins[cell] & 1;
        if (pinned && pinned > most)
            return say(generator, PCGRL_IMPOSSIBLE, "The pins alone make $ %, and it may be % at most.",
                       TEXTS(GAME.metrics[AIMED[aim].metric].name), NUMBERS(pinned, most));
    }
    return PCGRL_WORKING;
}

/* As `attempt_seeds` in scheduler.py. */
static uint64_t attempt_seed(uint64_t seed, int32_t attempt) {
    uint64_t word = seed + 0x9E3779B97F4A7C15u * (uint64_t)attempt;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9u;
    word = (word ^ word >> 27) * 0x94D049BB133111EBu;
    return attempt ? (word ^ word >> 31) >> 16 : seed;
}

static int32_t begin_attempt(PcgrlGenerator *generator) {
    int64_t *position = ARRAY(int64_t, position);
    position[LEVEL] = 0, position[END_LEVEL] = 1, position[ROW] = position[FIRST_ROW];
    generator->level.seed = *ARRAY(uint64_t, seed) = attempt_seed(generator->seed, generator->attempts_made++);
    return generator->status = PCGRL_WORKING;
}

static void describe_metrics(PcgrlGenerator *generator) {
    for (int32_t metric = 0; metric < METRICS; metric++) {
        const int64_t *reading = ARRAY(int64_t, readings) + metric * READING_COLUMNS;
        int32_t value = reading[OUTCOME] == UNKNOWN ? NONE : (int32_t)reading[VALUE];
        generator->metrics[metric] = (PcgrlMetric){GAME.metrics[metric].name, value, NONE, NONE};
    }
    for (int32_t aim = 0; aim < AIMS; aim++) {
        const int64_t *goal = ARRAY(int64_t, goal) + 2 * aim;
        Range target = generator->targets[aim];
        if (ARRAY(Aim, aims)[aim].kind == FROM_START) target = (Range){(int32_t)goal[0], (int32_t)goal[1]};
        generator->metrics[AIMED[aim].metric].low = target.low;
        generator->metrics[AIMED[aim].metric].high = target.high;
    }
}

static int32_t describe_level(PcgrlGenerator *generator) {
    PcgrlLevel *level = &generator->level;
    const int64_t *sizes = ARRAY(int64_t, sizes);
    /* Python would ask a larger solver now. To go on to the next attempt might give another level than it does. */
    for (int32_t aim = 0; aim < AIMS; aim++)
        if (generator->metrics[AIMED[aim].metric].value == NONE)
            return say(generator, PCGRL_NOT_REACHED, "This seed's level is too hard for the solver to tell its $.",
                       TEXTS(GAME.metrics[AIMED[aim].metric].name), NULL);
    if (sizes[CELL_COUNT] > LONGEST_SOLUTION || sizes[LETTER_COUNT] > LONGEST_SOLUTION)
        return say(generator, PCGRL_NOT_REACHED, "This seed's level takes over % moves.", NULL, NUMBERS(LONGEST_SOLUTION));

    level->tiles = ARRAY(uint8_t, grid), level->metrics = generator->metrics, level->things = generator->things;
    level->path = ARRAY(PcgrlCell, cells), level->path_length = (int32_t)sizes[CELL_COUNT];
    level->thing_count = 0;
    for (int32_t cell = 0; cell < AREA; cell++)
        for (int32_t part = 0; part < 2; part++) {
            int32_t tile = THINGS[level->tiles[cell]][part];
            if (tile != NONE)
                generator->things[level->thing_count++] = (PcgrlThing){GAME.tile_names[tile], cell % WIDTH, cell / WIDTH};
        }
    level->moves = NULL;
    if (sizes[LETTER_COUNT] != NO_LETTERS) {
        __builtin_memcpy(generator->moves, ARRAY(char, letters), (size_t)sizes[LETTER_COUNT]);
        generator->moves[sizes[LETTER_COUNT]] = 0;
        level->moves = generator->moves;
    }
    level->stage = generator->attempts_made > 1 ? "retry" : *ARRAY(int64_t, has_searched) ? "repair" : "rollout";
    for (int32_t note = 0; note < generator->recipe->notes.count; note++)
        if (ARRAY(int64_t, notes)[note])
            say(generator, PCGRL_DONE, generator->words_length ? "\n$" : "$", generator->recipe->notes.items + note, NULL);
    level->fallbacks = generator->words;
    return generator->status = PCGRL_DONE;
}

static int32_t describe_miss(PcgrlGenerator *generator) {
    say(generator, PCGRL_NOT_REACHED, "No level was found in % attempt(s). The last", NULL, NUMBERS(generator->attempts));
    for (int32_t metric = 0; metric < METRICS; metric++) {
        PcgrlMetric found = generator->metrics[metric];
        if (found.low != NONE && found.value != NONE && (found.value < found.low || found.value > found.high))
            return say(generator, PCGRL_NOT_REACHED, " had $ %, not %..%.", TEXTS(found.name),
                       NUMBERS(found.value, found.low, found.high));
    }
    Text fault = *ARRAY(uint8_t, playable) ? " was not in the style." : " was not playable.";
    return say(generator, PCGRL_NOT_REACHED, fault, NULL, NULL);
}

const PcgrlGame *pcgrl_game(void) { return &GAME; }

PcgrlGenerator *pcgrl_create(void) {
    PcgrlGenerator *generator = zeroed(sizeof *generator);
    if (!generator) return NULL;
    if (!load_recipe(generator, RECIPES)) return release(generator), NULL;
    REFUSE("No level has been asked for.", NULL, NULL);
    return generator;
}

void pcgrl_destroy(PcgrlGenerator *generator) {
    if (generator) release(generator->allocated), release(generator);
}

int32_t pcgrl_begin(PcgrlGenerator *generator, uint64_t seed, const PcgrlTarget *targets, int32_t target_count,
                    const PcgrlThing *pins, int32_t pin_count, int32_t attempts) {
    if (!generator) return PCGRL_BAD_ARGUMENT;
    generator->words[generator->words_length = 0] = 0;
    if (seed > INT64_MAX) return REFUSE("A seed is a whole number from 0 to 2**63 - 1.", NULL, NULL);
    if (attempts < 1) return REFUSE("A level takes at least 1 attempt, not %.", NULL, NUMBERS(attempts));
    if (target_count < 0 || target_count > METRICS)
        return REFUSE("There may be 0 to % targets, not %.", NULL, NUMBERS(METRICS, target_count));
    if (pin_count < 0 || pin_count >= AREA)
        return REFUSE("There may be 0 to % pins, not %.", NULL, NUMBERS(AREA - 1, pin_count));
    if ((target_count && !targets) || (pin_count && !pins))
        return REFUSE("The targets or the pins are NULL, and their count is not 0.", NULL, NULL);

    for (int32_t aim = 0; aim < AIMS; aim++) generator->is_asked[aim] = 0;
    for (int32_t cell = 0; cell < AREA; cell++) generator->pins[cell] = BLANK;
    for (int32_t index = 0; index < pin_count; index++)
        if (take_pin(generator, pins[index]) != PCGRL_WORKING) return generator->status;
    for (int32_t index = 0; index < target_count; index++)
        if (take_target(generator, targets[index]) != PCGRL_WORKING) return generator->status;

    /* Every request has a case, so the last need not be asked. */
    const Case *choice = CASES;
    while (choice < CASES + COUNT(CASES) - 1 && !applies(generator, choice, pin_count > 0)) choice++;
    if (!load_recipe(generator, RECIPES + choice->recipe)) return say(generator, PCGRL_FAILED, "Out of memory.", NULL, NULL);
    aim_at_request(generator, choice);
    if (pin_count && check_pin_counts(generator) != PCGRL_WORKING) return generator->status;
    generator->seed = seed, generator->attempts = attempts, generator->attempts_made = 0;
    return begin_attempt(generator);
}

int32_t pcgrl_work(PcgrlGenerator *generator, int32_t work) {
    if (!generator) return PCGRL_BAD_ARGUMENT;
    if (generator->status != PCGRL_WORKING) return generator->status;
    int64_t *position = ARRAY(int64_t, position), *drive = (int64_t *)(generator->memory + generator->recipe->drive);
    position[WORK_ALLOWED] = higher(work, 1);
    if (((Function)(uintptr_t)drive[0])(drive))
        return say(generator, PCGRL_FAILED, "The generator failed. `pcgrl generate` with this request says why.", NULL, NULL);
    if (position[LEVEL] < position[END_LEVEL]) return PCGRL_WORKING;
    describe_metrics(generator);
    if (*ARRAY(uint8_t, is_met)) return describe_level(generator);
    return generator->attempts_made < generator->attempts ? begin_attempt(generator) : describe_miss(generator);
}

const PcgrlLevel *pcgrl_level(const PcgrlGenerator *generator) {
    return generator && generator->status == PCGRL_DONE ? &generator->level : NULL;
}

const char *pcgrl_reason(const PcgrlGenerator *generator) {
    if (!generator) return "The generator is NULL.";
    return generator->status == PCGRL_DONE ? "" : generator->status == PCGRL_WORKING ? "It is still working." : generator->words;
}
