import numpy as np

from reminder_runtime.api.dataset import Dataset


def table_files(folder, names):
    """For each site, a table with a number, a year and a category, in which `x` decides `y`."""
    random, datasets = np.random.default_rng(0), {}
    for name in names:
        rows = (
            f"{x},{1990 + round(9 * z)},{'ab'[int(z > 0)]},{int(x > 0)}"
            for x, z in random.normal(size=(300, 2))
        )
        (path := folder / f"{name}.csv").write_text("\n".join(["x,year,ward,y", *rows]))
        datasets[name] = Dataset(name="data", path=str(path))
    return datasets
