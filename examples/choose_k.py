"""How many kinds of wine are there? Choose k for three clusterers, and eps for DBSCAN.

    python examples/choose_k.py [folder for the plots]

Data: the chemical analysis of 178 wines from three cultivars, which ships with scikit-learn.
The cultivars are used only to check the answers afterwards.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek

X, cultivars = load_wine(return_X_y=True)


def prepared(clusterer):
    return make_pipeline(StandardScaler(), PCA(2), clusterer)


def choose_k():
    clusterers = {
        "n_clusters": [KMeans(n_init=10, random_state=0), AgglomerativeClustering()],
        "n_components": [GaussianMixture(n_init=3, random_state=0)],
    }
    figure, axes = plt.subplots(1, 3, figsize=(15, 4.5), layout="constrained")
    for param, models in clusterers.items():
        for model in models:
            display = ek.ElbowDisplay.from_estimator(
                prepared(model), X, range(1, 11), panels=["silhouette", "dunn"], ax=axes
            )
            by_silhouette = display.k[np.nanargmax(display.panel_values["silhouette"])]
            labels = prepared(model.set_params(**{param: by_silhouette})).fit_predict(X)
            print(
                f"{display.name}: elbow at k = {display.elbow}, best silhouette at k = "
                f"{by_silhouette}, agreement with the cultivars "
                f"{adjusted_rand_score(cultivars, labels):.2f}"
            )
    return figure


def choose_eps():
    """Judged on the rows that it keeps, DBSCAN wins by calling nearly all of them noise."""
    scoring = {
        "Silhouette without the noise": ek.get_scorer("silhouette", noise="drop"),
        "Silhouette": ek.get_scorer("silhouette"),
    }
    figure, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
    for (title, scorer), (curve, bands) in zip(scoring.items(), axes, strict=True):
        search = GridSearchCV(
            prepared(DBSCAN(min_samples=6)),
            {"dbscan__eps": np.arange(0.26, 0.71, 0.02).round(2)},
            scoring=scorer,
            cv=ek.WholeDataSplit(),
            refit=ek.refit_best(),
            error_score="raise",
        ).fit(X)
        eps = search.best_params_["dbscan__eps"]
        ek.ScoreDisplay.from_search(search, ax=curve).ax_.set_title(title)
        chosen = ek.SilhouetteDisplay.from_estimator(search, X, name=f"eps = {eps}", ax=bands)
        print(
            f"DBSCAN by {title.lower()}: eps = {eps}, {len(chosen.clusters)} clusters, "
            f"{chosen.noise_share:.0%} of the rows are noise"
        )
    return figure


if __name__ == "__main__":
    figures = {"choose_k": choose_k(), "choose_eps": choose_eps()}
    if len(sys.argv) > 1:
        folder = Path(sys.argv[1])
        folder.mkdir(parents=True, exist_ok=True)
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png")
    else:
        plt.show()
