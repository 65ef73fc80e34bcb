"""The shooter's arenas, as text: # is a wall, c a crate, and S a place to start."""

TILE, COLUMNS, ROWS = 48, 27, 15
WIDTH, HEIGHT = COLUMNS * TILE, ROWS * TILE

Cell = tuple[int, int]
Point = tuple[float, float]

MAPS = {
    "Yard": """
        ###########################
        #S...........S...........S#
        #.........................#
        #...###...c.....c...###...#
        #...#.................#...#
        #...#......#####......#...#
        #.......c.........c.......#
        #S.c....#....S....#....c.S#
        #.......c.........c.......#
        #...#......#####......#...#
        #...#.................#...#
        #...###...c.....c...###...#
        #.........................#
        #S...........S...........S#
        ###########################
    """,
    "Depot": """
        ###########################
        #S.......#...S...#.......S#
        #........#.......#........#
        #...##.......c.......##...#
        #...##..c.........c..##...#
        #..........##.##..........#
        #.....c....#...#....c.....#
        #S..###....c.S.c....###..S#
        #.....c....#...#....c.....#
        #..........##.##..........#
        #...##..c.........c..##...#
        #...##.......c.......##...#
        #........#.......#........#
        #S.......#...S...#.......S#
        ###########################
    """,
}


def cells(name: str, letters: str) -> list[Cell]:
    rows = reversed(MAPS[name].split())
    return [(x, y) for y, row in enumerate(rows) for x, each in enumerate(row) if each in letters]


def wall_runs(name: str) -> list[tuple[float, float, float, float]]:
    """Walls as left, bottom, right, top. A row is one box, so nothing snags on a seam."""
    walls, runs = set(cells(name, "#")), []
    for x, y in sorted(walls):
        if (x - 1, y) not in walls:
            end = next(n for n in range(x, COLUMNS + 1) if (n, y) not in walls)
            runs.append((x * TILE, y * TILE, end * TILE, (y + 1.0) * TILE))
    return list(runs)


def center_of(cell: Cell) -> Point:
    return (cell[0] + 0.5) * TILE, (cell[1] + 0.5) * TILE


def cell_at(point: Point) -> Cell:
    return int(point[0] // TILE), int(point[1] // TILE)
