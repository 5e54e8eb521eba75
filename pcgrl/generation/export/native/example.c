/* Prints the level of a seed, with any targets. On Linux:

       cc example.c -Llinux-x86_64 -lpcgrl -Wl,-rpath,'$ORIGIN/linux-x86_64' -o example
       ./example 7 path-length 40 50
*/
#include <stdio.h>
#include <stdlib.h>

#include "pcgrl.h"

enum { MOST_TARGETS = 16 };

int main(int count, char **words) {
    PcgrlTarget targets[MOST_TARGETS];
    int target_count = 0;
    for (int at = 2; at + 2 < count && target_count < MOST_TARGETS; at += 3)
        targets[target_count++] = (PcgrlTarget){words[at], atoi(words[at + 1]), atoi(words[at + 2])};
    uint64_t seed = count > 1 ? strtoull(words[1], NULL, 10) : 0;

    const PcgrlGame *game = pcgrl_game();
    PcgrlGenerator *generator = pcgrl_create();
    pcgrl_begin(generator, seed, targets, target_count, NULL, 0, PCGRL_USUAL_ATTEMPTS);
    while (pcgrl_work(generator, 2000) == PCGRL_WORKING) {
        /* A game draws a frame here. */
    }

    const PcgrlLevel *level = pcgrl_level(generator);
    if (!level) {
        fprintf(stderr, "%s\n", pcgrl_reason(generator));
        pcgrl_destroy(generator);
        return 1;
    }
    for (int y = 0; y < game->height; y++) {
        for (int x = 0; x < game->width; x++) fputs(game->tile_characters[level->tiles[y * game->width + x]], stdout);
        putchar('\n');
    }
    for (int index = 0; index < level->thing_count; index++)
        printf("%s at %d, %d\n", level->things[index].tile, level->things[index].x, level->things[index].y);
    for (int index = 0; index < game->metric_count; index++)
        printf("%s: %d\n", level->metrics[index].name, level->metrics[index].value);
    pcgrl_destroy(generator);
    return 0;
}
