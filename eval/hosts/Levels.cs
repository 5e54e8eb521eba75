// As levels.c, through the C# class, and with no times. Two threads take every other seed.
using System;
using System.Linq;
using System.Threading.Tasks;

static class Levels
{
    static void Main(string[] words)
    {
        var levels = new string[int.Parse(words[0])];
        var targets = new[] { new Pcgrl.Target(words[1], int.Parse(words[2]), int.Parse(words[3])) };
        Task.WaitAll(Enumerable.Range(0, 2).Select(first => Task.Factory.StartNew(() =>
        {
            using (var generator = new Pcgrl.Generator())
                for (int seed = first; seed < levels.Length; seed += 2)
                {
                    generator.Begin(seed, targets);
                    while (!generator.Work(2)) { }
                    levels[seed] = string.Concat(generator.Level?.Rows ?? new string[0]);
                }
        }, TaskCreationOptions.LongRunning)).ToArray());
        foreach (string level in levels) Console.WriteLine("0 0 " + level);
    }
}
