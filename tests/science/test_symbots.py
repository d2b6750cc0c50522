"""Symbots, their evolution and their files."""

import json

import numpy as np
import pytest

from cyclorama import Refusal
from cyclorama.science.symbots import RADIUS, Arena, Breeding, Population, fitness, life, read_population
from cyclorama.tables import read_table
from cyclorama_cli.check import describe_file

TURN = np.linspace(0, 2 * np.pi, 40)
RING = 0.75 * np.column_stack([np.cos(TURN), np.sin(TURN)])
STRIPE = np.linspace((-0.6, -0.6), (0.6, 0.6), 30)


def evolved(population, generations, **breeding):
    for _ in range(generations):
        population = population.bred(Breeding(**breeding))
    return population


@pytest.fixture(scope="module")
def veterans():
    return evolved(Population.random(seed=7), 40)


@pytest.mark.parametrize("seed", range(2))
def test_fitness_rises_also_on_food_that_it_has_never_met(seed):
    first = Population.random(seed=seed)
    last = evolved(first, 35)
    assert last.mean[0] < 1 and last.mean[-1] > 6 and last.best[-1] > last.best[0] + 5
    for food in (None, RING, STRIPE):
        assert fitness(last.genes, 999, food=food).mean() > fitness(first.genes, 999, food=food).mean() + 5


def test_they_learn_to_avoid_each_other_if_that_costs(veterans):
    def collisions_a_meal(population):
        meals = fitness(population.genes, 5, collision_cost=0).mean()
        return (meals - fitness(population.genes, 5, collision_cost=1).mean()) / meals

    assert collisions_a_meal(veterans) < collisions_a_meal(Population.random(seed=7)) / 5


def test_only_mutation_makes_new_genes_and_only_crossover_mixes_them():
    first = Population.random(16)
    rows = set(map(tuple, first.genes))
    assert set(map(tuple, evolved(first, 1, mutation=0, crossover=0).genes)) <= rows
    crossed = evolved(first, 1, mutation=0, crossover=1).genes
    assert not set(map(tuple, crossed)) <= rows and np.isin(crossed, first.genes).all()
    assert not np.isin(evolved(first, 1, mutation=0.2, crossover=0).genes, first.genes).all()


def test_the_trials_let_go_of_the_interpreter():
    assert life.live.targetoptions["nogil"]


def test_placed_food_is_eaten_once_and_the_lure_leads_them(veterans):
    arena = Arena(veterans.genes[:1])
    arena.grows = False
    arena.place_food((-0.5, 0.3))
    assert len(arena.food) == 1
    for _ in range(400):
        arena.step()
    assert len(arena.food) == 0
    for lure in ((0.5, -0.4), (-0.5, 0.2)):
        arena.lure = lure
        for _ in range(300):
            arena.step()
        assert np.linalg.norm(arena.trails(100)[0] - lure, axis=1).mean() < 0.3
    assert arena.run(0).states[-1, life.EATEN] <= 2


def test_a_run_is_exported_as_a_table_and_an_animation(veterans, tmp_path):
    arena = Arena(veterans.genes[:8])
    for _ in range(200):
        arena.step()
        assert np.linalg.norm(arena.places, axis=1).max() <= 1 - RADIUS + 1e-9
    (rows := tmp_path / "run.csv").write_bytes(arena.run(2).to_csv())
    table = read_table(rows)
    x, z, heading = (table[name].numbers for name in ("x", "z", "heading"))
    assert (x[-1], z[-1]) == pytest.approx(arena.places[2], abs=1e-4)
    assert table["time"].numbers[-1] == 10 and table["eaten"].numbers[-1] > 0
    ahead = -np.sin(np.radians(heading[1:])) * np.diff(x) - np.cos(np.radians(heading[1:])) * np.diff(z)
    assert np.median(ahead) == pytest.approx(np.median(np.hypot(np.diff(x), np.diff(z))), rel=0.05)
    (clip := tmp_path / "run.gltf").write_text(arena.run(2).to_gltf())
    assert "clips: run (10 s)" in describe_file(str(clip))


def test_a_saved_population_goes_on_as_it_would_have(tmp_path):
    population = evolved(Population.random(13, seed=3), 2)
    (path := tmp_path / "some.symbots").write_text(population.to_json())
    assert read_population(path).bred().to_json() == population.bred().to_json()
    assert describe_file(str(path))[0].startswith("population: 13 symbots, generation 2, best fitness")


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"format": 9}, "has format 9"),
        ({"genes": [[0.0] * 52] * 3}, "8 to 512 symbots, not 3"),
        ({"genes": [[0.0] * 5] * 8}, "symbot 1 must have 52 genes"),
        ({"genes": "many"}, "not a saved population.*genes"),
        ({"best": []}, "a number for each generation"),
        ({"seed": -1}, "the seed"),
    ],
)
def test_a_bad_population_is_refused(tmp_path, changes, why):
    saved = json.loads(Population.random(8).to_json()) | changes
    (path := tmp_path / "bad.symbots").write_text(json.dumps(saved))
    with pytest.raises(Refusal, match=f"bad.symbots: .*{why}"):
        read_population(path)
