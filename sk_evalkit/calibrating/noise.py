"""How much the total of each bin varies by chance, judging by its rows or its groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from sk_evalkit._typing import Floats, Ints
from sk_evalkit._validation.keys import renumber
from sk_evalkit.calibrating.outcomes import Bins


@dataclass(frozen=True, eq=False)
class Cells:
    """The parts of the groups that lie in each bin."""

    bins: Ints
    groups: Ints
    errors: Floats
    effective_count: Floats
    """For each bin, the number of equal groups that would tell as much."""


@dataclass(frozen=True, eq=False)
class Noise:
    """The errors that remain in each bin once its mean error is taken out."""

    bins: Bins

    def residuals(self) -> Floats:
        """Return each row's error, before weighting."""
        return self._residuals(self.bins, slice(None))

    def _residuals(self, part: Bins, places: slice) -> Floats:
        residuals = part.rows.observed - part.rows.predicted
        residuals -= part.for_rows(self.bins.observed[places] - self.bins.expected[places])
        return residuals

    @cached_property
    def _squares(self) -> Floats:
        def totals(part: Bins, places: slice) -> list[Floats]:
            squares, rows = self._residuals(part, places) ** 2, part.rows
            return [part.total(squares, weights) for weights in (rows.weights, rows.square_weights)]

        return self.bins.add_up(totals)

    def mean_square(self) -> Floats:
        """Return each bin's mean squared error."""
        return np.asarray(self._squares[0] / self.bins.weight)

    @cached_property
    def cells(self) -> Cells:
        """The error of each group in each bin."""
        bins, groups, weights = self.bins, self.bins.rows.groups, self.bins.rows.weights
        assert groups is not None
        n_groups = int(groups.max()) + 1
        pairs = bins.for_rows(np.arange(len(bins)) * n_groups) + groups
        present, cell_of_row = renumber(pairs, len(bins) * n_groups)
        bin_of_cell, group_of_cell = np.divmod(present, n_groups)
        shares = np.bincount(cell_of_row, weights) / bins.weight[bin_of_cell]
        count = 1 / np.bincount(bin_of_cell, shares**2)
        errors = np.bincount(cell_of_row, self.residuals() * (1 if weights is None else weights))
        errors *= _against_the_rest(shares, (1 / count)[bin_of_cell])
        return Cells(bin_of_cell, group_of_cell, errors, count)

    @cached_property
    def row_count(self) -> Floats:
        """The number of unweighted rows that would tell as much as each bin's."""
        return self.bins.weight**2 / self.bins.square_weight

    @cached_property
    def freedom(self) -> Floats:
        """The degrees of freedom of each bin's variance."""
        if self.bins.rows.groups is not None:
            return self.cells.effective_count - 1
        if self.bins.rows.sampling_weights is None:
            return self.row_count - 1
        # A variance rests on the heaviest rows even more than a mean does. Satterthwaite's count
        # says how much, but is too cautious by about half.
        squares = self._shares**2
        count = self.bins.total(squares) ** 2 / self.bins.total(squares, squares)
        return np.minimum(self.row_count - 1, 2 * count)

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(self.bins.rows.weights / self.bins.for_rows(self.bins.weight))

    def row_variance(self) -> Floats:
        """Return the variance of each bin's total, if its rows were independent."""
        return np.asarray(self._squares[1])

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """Sum the sizes, squares and cubes of the errors of each bin's rows or groups."""
        rows = self.bins.rows
        if rows.groups is not None:
            places, errors = self.cells.bins, self.cells.errors
            terms = np.abs(errors), errors**2, errors**2 * errors
            size, square, cube = (np.bincount(places, term) for term in terms)
        else:
            errors, copies = self.residuals(), rows.weights
            if rows.sampling_weights is not None:
                factors = _against_the_rest(self._shares, self.bins.for_rows(1 / self.row_count))
                errors, copies = errors * rows.sampling_weights * factors, None
            powers = np.abs(errors)
            size = self.bins.total(powers, copies)
            square = self.bins.total(np.square(powers, out=powers), copies)
            cube = self.bins.total(np.multiply(powers, errors, out=powers), copies)
        # Errors around their own mean are too small.
        return size, square * (1 + 1 / np.maximum(self.freedom, 1)), cube

    def correlations(self) -> Floats:
        """Return the matrix of correlations between the bins' totals, which groups can link."""
        if self.bins.rows.groups is None:
            return np.eye(len(self.bins))
        cells = self.cells
        deviations = np.sqrt(np.bincount(cells.bins, cells.errors**2))[cells.bins]
        table = csr_array((ratio(cells.errors, deviations, 0), (cells.bins, cells.groups)))
        correlations: Floats = (table @ table.T).toarray()
        np.fill_diagonal(correlations, 1)
        return correlations


def _against_the_rest(shares: Floats, usual_share: Floats) -> Floats:
    """Return the factors that undo how a heavy row or group draws its bin's mean to itself."""
    return (1 - usual_share) / np.maximum(1 - shares, 1e-12)


def ratio(top: Floats | float, bottom: Floats | float, otherwise: Floats | float) -> Floats:
    """Divide where the divisor is above 0."""
    is_defined = np.greater(bottom, 0)
    return np.where(is_defined, top / np.where(is_defined, bottom, 1), otherwise)
