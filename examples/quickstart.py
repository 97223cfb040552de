"""Choose a classifier, a regressor and a clustering, on data that ships with scikit-learn."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek


def choose(title, model, grid, scoring, by, X, y=None, cv=5):
    search = GridSearchCV(
        model, grid, scoring=scoring, refit=ek.refit_best(by), cv=cv, error_score="raise"
    )
    table = ek.summarize(search.fit(X, y))
    (parameter,) = grid
    means = table.pivot(index=f"param_{parameter}", columns="metric", values="mean")
    name = parameter.partition("__")[2]
    print(title, means.rename_axis(index=None, columns=name).round(3), sep="\n")
    print(f"Best by {by}: {name} = {search.best_params_[parameter]}\n")


cancer = load_breast_cancer()
choose(
    "How many measurements tell which tumours are malignant?",
    make_pipeline(StandardScaler(), SelectKBest(), LogisticRegression()),
    {"selectkbest__k": [1, 3, 10, 20, 30]},
    ek.get_scorers(["gini", "ks", "gain@40%", "neg_log_loss"], pos_label="malignant"),
    "gini",
    cancer.data,
    cancer.target_names[cancer.target],
)

X, y = load_diabetes(return_X_y=True)
choose(
    "How many features predict the progress of diabetes?",
    make_pipeline(SelectKBest(f_regression), LinearRegression()),
    {"selectkbest__k": [1, 2, 4, 6, 8, 10]},
    ek.get_scorers(["r2", "adjusted_r2", "neg_rmsle"], n_samples=len(y)),
    "adjusted_r2",
    X,
    y,
)

choose(
    "How many kinds of wine are there?",
    make_pipeline(StandardScaler(), KMeans(n_init=10, random_state=0)),
    {"kmeans__n_clusters": [2, 3, 4, 5, 6]},
    ek.get_scorers(["silhouette", "dunn", "cluster_r2"]),
    "silhouette",
    load_wine().data,
    cv=ek.WholeDataSplit(),
)
