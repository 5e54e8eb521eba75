/* levels COUNT METRIC LOW HIGH: prints each seed's level as its milliseconds, its longest call's, and its cells. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "pcgrl.h"

enum { WORK = 1000 };

int main(int count, char **words) {
    if (count != 5) return 2;
    const PcgrlGame *game = pcgrl_game();
    PcgrlGenerator *generator = pcgrl_create();
    PcgrlTarget target = {words[2], atoi(words[3]), atoi(words[4])};
    for (int seed = 0; seed < atoi(words[1]); seed++) {
        clock_t started = clock(), longest = 0;
        int status = pcgrl_begin(generator, (uint64_t)seed, &target, 1, NULL, 0, PCGRL_USUAL_ATTEMPTS);
        for (clock_t last = started, now; status == PCGRL_WORKING; last = now) {
            status = pcgrl_work(generator, WORK);
            if ((now = clock()) - last > longest) longest = now - last;
        }
        printf("%f %f ", 1e3 * (double)(clock() - started) / CLOCKS_PER_SEC, 1e3 * (double)longest / CLOCKS_PER_SEC);
        const PcgrlLevel *level = pcgrl_level(generator);
        for (int cell = 0; level && cell < game->width * game->height; cell++) fputs(game->tile_characters[level->tiles[cell]], stdout);
        putchar('\n');
    }
    pcgrl_destroy(generator);
    return 0;
}
