// A level generator that pcgrl exported, for Unity, Godot's .NET build or any other .NET program.
//
//     using (var generator = new Pcgrl.Generator()) {
//         Pcgrl.Level level = generator.Generate(7, new[] { new Pcgrl.Target("path-length", 40, 50) });
//     }
//
// One thread at a time may use a generator, and generators share nothing. It needs no unsafe code.
#pragma warning disable 0649 // The library fills in the fields of its structs.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Pcgrl
{
    /// <summary>Both ends are included. int.MaxValue leaves the upper one open.</summary>
    public struct Target
    {
        public string Metric;
        public int Low, High;
        public Target(string metric, int low, int high) { Metric = metric; Low = low; High = high; }
        public Target(string metric, int value) : this(metric, value, value) { }
    }

    /// <summary>A tile in one cell, by its name. X and Y count from 0 at the top left.</summary>
    public struct Thing
    {
        public string Tile;
        public int X, Y;
        public Thing(string tile, int x, int y) { Tile = tile; X = x; Y = y; }
    }

    public struct Cell
    {
        public int X, Y;
    }

    public sealed class Level
    {
        /// <summary>It gives this level at the first attempt.</summary>
        public long Seed;
        /// <summary>Tiles[y, x] is an index into the generator's TileNames.</summary>
        public byte[,] Tiles;
        /// <summary>With a character for each cell, as in pcgrl's text files.</summary>
        public string[] Rows;
        /// <summary>The tiles that stand on the ground, such as the player, keys and enemies.</summary>
        public Thing[] Things;
        /// <summary>Null where the solver could not tell. That is never so of a metric that can have a target.</summary>
        public Dictionary<string, int?> Metrics;
        /// <summary>The cells that a shortest solution passes through.</summary>
        public Cell[] Path;
        /// <summary>The same as letters, or null if the game has none.</summary>
        public string Moves;
        /// <summary>What it has that was not asked for, such as a looser style. Usually empty.</summary>
        public string[] Fallbacks;
    }

    public sealed class Generator : IDisposable
    {
        const string Library = "pcgrl";
        const int Working = 1, BadArgument = 4, UsualAttempts = 20;
        // Work reads the clock after about this many microseconds.
        const int WorkBetweenLooks = 100;

        readonly Handle handle;
        readonly NativeGame game = Marshal.PtrToStructure<NativeGame>(pcgrl_game());
        readonly string[] characters;
        bool isWorking;

        public int Width => game.Width;
        public int Height => game.Height;
        public string[] TileNames { get; }
        /// <summary>Across and down. A large tile is given by its top left cell.</summary>
        public Cell[] TileSizes => Items<Cell>(game.TileSizes, game.TileCount).ToArray();
        /// <summary>The level that was last asked for, once it is made.</summary>
        public Level Level { get; private set; }
        /// <summary>Why Level is null.</summary>
        public string Reason { get; private set; } = "";

        public Generator()
        {
            handle = pcgrl_create();
            if (handle.IsInvalid) throw new OutOfMemoryException();
            TileNames = Texts(game.TileNames);
            characters = Texts(game.TileCharacters);
        }

        public void Dispose() => handle.Dispose();

        /// <summary>Null if the targets are impossible or were not reached. Throws ArgumentException for a bad request.</summary>
        public Level Generate(long seed, IEnumerable<Target> targets = null, IEnumerable<Thing> pins = null, int attempts = UsualAttempts)
        {
            Begin(seed, targets, pins, attempts);
            while (isWorking) Note(pcgrl_work(handle, int.MaxValue));
            return Level;
        }

        /// <summary>As Generate, but the work is left to Work. It drops any work in hand.</summary>
        public void Begin(long seed, IEnumerable<Target> targets = null, IEnumerable<Thing> pins = null, int attempts = UsualAttempts)
        {
            var names = new List<GCHandle>();
            try
            {
                var targetRows = (targets ?? new Target[0]).Select(each => Row(each.Metric, each.Low, each.High, names)).ToArray();
                var pinRows = (pins ?? new Thing[0]).Select(each => Row(each.Tile, each.X, each.Y, names)).ToArray();
                int status = pcgrl_begin(handle, seed, targetRows, targetRows.Length, pinRows, pinRows.Length, attempts);
                Note(status);
                if (status == BadArgument) throw new ArgumentException(Reason);
            }
            finally
            {
                foreach (var name in names) name.Free();
            }
        }

        /// <summary>Go on for about this long. Returns true once there is a level, or a reason for none.</summary>
        public bool Work(double milliseconds)
        {
            long end = Stopwatch.GetTimestamp() + (long)(Math.Min(milliseconds, 1e9) * Stopwatch.Frequency / 1000);
            while (isWorking)
            {
                Note(pcgrl_work(handle, WorkBetweenLooks));
                if (Stopwatch.GetTimestamp() >= end) break;
            }
            return !isWorking;
        }

        void Note(int status)
        {
            if (isWorking && status == Working) return;
            isWorking = status == Working;
            IntPtr level = pcgrl_level(handle);
            Level = level == IntPtr.Zero ? null : Read(Marshal.PtrToStructure<NativeLevel>(level));
            Reason = Text(pcgrl_reason(handle));
            GC.KeepAlive(handle);
        }

        Level Read(NativeLevel level)
        {
            var tiles = new byte[Height, Width];
            var rows = new string[Height];
            for (int y = 0; y < Height; y++)
            {
                var row = new StringBuilder();
                for (int x = 0; x < Width; x++) row.Append(characters[tiles[y, x] = Marshal.ReadByte(level.Tiles, y * Width + x)]);
                rows[y] = row.ToString();
            }
            return new Level
            {
                Seed = level.Seed,
                Tiles = tiles,
                Rows = rows,
                Things = Items<NativeRow>(level.Things, level.ThingCount).Select(each => new Thing(Text(each.Name), each.First, each.Second)).ToArray(),
                Metrics = Items<NativeMetric>(level.Metrics, game.MetricCount).ToDictionary(each => Text(each.Name), each => each.Value < 0 ? (int?)null : each.Value),
                Path = Items<Cell>(level.Path, level.PathLength).ToArray(),
                Moves = Text(level.Moves),
                Fallbacks = Text(level.Fallbacks).Split(new[] { '\n' }, StringSplitOptions.RemoveEmptyEntries),
            };
        }

        string[] Texts(IntPtr list) =>
            Enumerable.Range(0, game.TileCount).Select(id => Text(Marshal.ReadIntPtr(list, id * IntPtr.Size))).ToArray();

        static IEnumerable<T> Items<T>(IntPtr first, int count) =>
            Enumerable.Range(0, count).Select(index => Marshal.PtrToStructure<T>(first + index * Marshal.SizeOf<T>()));

        static string Text(IntPtr address)
        {
            if (address == IntPtr.Zero) return null;
            var bytes = new List<byte>();
            for (byte next; (next = Marshal.ReadByte(address, bytes.Count)) != 0;) bytes.Add(next);
            return Encoding.UTF8.GetString(bytes.ToArray());
        }

        static NativeRow Row(string name, int first, int second, List<GCHandle> pinned)
        {
            if (name == null || name.IndexOf('\0') >= 0) throw new ArgumentException("A target needs a metric's name, and a pin a tile's.");
            pinned.Add(GCHandle.Alloc(Encoding.UTF8.GetBytes(name + "\0"), GCHandleType.Pinned));
            return new NativeRow { Name = pinned[pinned.Count - 1].AddrOfPinnedObject(), First = first, Second = second };
        }

        sealed class Handle : SafeHandle
        {
            public Handle() : base(IntPtr.Zero, true) { }
            public override bool IsInvalid => handle == IntPtr.Zero;
            protected override bool ReleaseHandle() { pcgrl_destroy(handle); return true; }
        }

        // As in pcgrl.h. A row is a target or a thing.
        struct NativeRow { public IntPtr Name; public int First, Second; }
        struct NativeMetric { public IntPtr Name; public int Value, Low, High; }
        struct NativeGame { public IntPtr Name, TileNames, TileCharacters, TileSizes, Metrics; public int Width, Height, TileCount, MetricCount; }
        struct NativeLevel { public long Seed; public IntPtr Tiles, Things, Metrics, Path, Moves, Stage, Fallbacks; public int ThingCount, PathLength; }

        [DllImport(Library)] static extern IntPtr pcgrl_game();
        [DllImport(Library)] static extern Handle pcgrl_create();
        [DllImport(Library)] static extern void pcgrl_destroy(IntPtr generator);
        [DllImport(Library)] static extern int pcgrl_begin(Handle generator, long seed, NativeRow[] targets, int targetCount, NativeRow[] pins, int pinCount, int attempts);
        [DllImport(Library)] static extern int pcgrl_work(Handle generator, int work);
        [DllImport(Library)] static extern IntPtr pcgrl_level(Handle generator);
        [DllImport(Library)] static extern IntPtr pcgrl_reason(Handle generator);
    }
}
