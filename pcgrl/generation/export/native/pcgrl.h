/* A level generator that pcgrl exported. The same seed, targets and pins give the same level on every platform.

       PcgrlGenerator *generator = pcgrl_create();
       PcgrlTarget target = {"path-length", 40, 50};
       pcgrl_begin(generator, 7, &target, 1, NULL, 0, PCGRL_USUAL_ATTEMPTS);
       while (pcgrl_work(generator, 2000) == PCGRL_WORKING) draw_a_frame();
       const PcgrlLevel *level = pcgrl_level(generator);

   One thread at a time may use a generator, and generators share nothing. Text is UTF-8, and ends with a zero. */
#ifndef PCGRL_H
#define PCGRL_H

#include <stdint.h>

#ifndef PCGRL_API
#define PCGRL_API
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef struct PcgrlGenerator PcgrlGenerator;

/* A status. With the last four there is no level, and pcgrl_reason says why. */
enum { PCGRL_DONE, PCGRL_WORKING, PCGRL_IMPOSSIBLE, PCGRL_NOT_REACHED, PCGRL_BAD_ARGUMENT, PCGRL_FAILED };
enum { PCGRL_USUAL_ATTEMPTS = 20 };

/* Both ends are included. INT32_MAX leaves the upper one open. */
typedef struct {
    const char *metric;
    int32_t low, high;
} PcgrlTarget;

/* A tile in one cell, by its name. x and y count from 0 at the top left. */
typedef struct {
    const char *tile;
    int32_t x, y;
} PcgrlThing;

typedef struct {
    int32_t x, y;
} PcgrlCell;

typedef struct {
    const char *name;
    int32_t value;     /* -1 if the solver could not tell. */
    int32_t low, high; /* Its target, or -1. In PcgrlGame, the values that this generator usually reaches. */
} PcgrlMetric;

typedef struct {
    const char *name;
    const char *const *tile_names;      /* By tile id. */
    const char *const *tile_characters; /* As in pcgrl's text files. */
    const PcgrlCell *tile_sizes;        /* Across and down. A large tile is given by its top left cell. */
    const PcgrlMetric *metrics;
    int32_t width, height, tile_count, metric_count, level_format_version;
} PcgrlGame;

typedef struct {
    uint64_t seed;              /* It gives this level at the first attempt. */
    const uint8_t *tiles;       /* Ids, row by row: tiles[y * width + x]. */
    const PcgrlThing *things;   /* The tiles that stand on the ground, such as the player, keys and enemies. */
    const PcgrlMetric *metrics; /* The game's metric_count of them. */
    const PcgrlCell *path;      /* The cells that a shortest solution passes through. */
    const char *moves;          /* The same as letters, or NULL if the game has none. */
    const char *stage;          /* "rollout" if a policy made it alone, "repair" if the search did, or "retry". */
    const char *fallbacks;      /* What it has that was not asked for, with a line for each. Usually empty. */
    int32_t thing_count, path_length;
} PcgrlLevel;

PCGRL_API const PcgrlGame *pcgrl_game(void);

/* NULL if there is no memory for it. */
PCGRL_API PcgrlGenerator *pcgrl_create(void);
PCGRL_API void pcgrl_destroy(PcgrlGenerator *generator);

/* Drop any work in hand, and ask for a level. Nothing that is passed in is kept. Returns a status. */
PCGRL_API int32_t pcgrl_begin(PcgrlGenerator *generator, uint64_t seed, const PcgrlTarget *targets,
                              int32_t target_count, const PcgrlThing *pins, int32_t pin_count, int32_t attempts);

/* Go on for about this many microseconds of a desktop CPU. It reads no clock. Returns a status. */
PCGRL_API int32_t pcgrl_work(PcgrlGenerator *generator, int32_t work);

/* NULL unless the status is PCGRL_DONE. It holds until the generator begins again or is destroyed. */
PCGRL_API const PcgrlLevel *pcgrl_level(const PcgrlGenerator *generator);

/* Why there is no level, in a sentence. It holds as long as a level would. */
PCGRL_API const char *pcgrl_reason(const PcgrlGenerator *generator);

#ifdef __cplusplus
}
#endif
#endif
