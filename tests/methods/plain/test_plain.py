import pytest
import torch
from reference import assert_close
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from solving import clusters, rows_of, solved

from viewbench.methods import Task
from viewbench.methods.plain.forest import Forest
from viewbench.methods.plain.logistic import Logistic
from viewbench.methods.plain.svm import USUAL_SLOPE, Duels, Svm, couple, fit_slope


def halves(method, classes, **settings):
    """The solver, its training matrix and labels, and a matrix of new rows."""
    views, labels = clusters(classes, rows=120)
    x = torch.cat(views, 1)
    return (
        solved(method, [v[:60] for v in views], labels[:60], classes, **settings),
        x[:60],
        labels[:60],
        x[60:],
    )


@pytest.mark.parametrize("classes", [2, 4])
class TestAgreesWithScikitLearn:
    def test_logistic(self, classes):
        model, x, labels, new = halves(Logistic, classes)
        theirs = LogisticRegression().fit(x.double(), labels)
        assert_close(model.logits(new).softmax(1), theirs.predict_proba(new.double()))
        assert model.count_parameters() == (theirs.coef_.size + theirs.intercept_.size, 0)

    def test_svm(self, classes):
        model, x, labels, new = halves(Svm, classes)
        theirs = SVC(C=model.c, gamma=model.gamma, decision_function_shape="ovo").fit(x * model.scale, labels)
        margins = Duels(model.counts, model.pull, model.bias).margins(model.kernel(new, model.vectors))
        ours = margins[:, 1, 0] if classes == 2 else margins[:, *torch.triu_indices(classes, classes, 1)]
        assert_close(ours, theirs.decision_function(new * model.scale), 1e-2)  # libsvm stops at 1e-3

    def test_forest(self, classes):
        model, x, labels, new = halves(Forest, classes, trees=9)
        torch.manual_seed(0)
        theirs = RandomForestClassifier(9, random_state=int(torch.randint(2**31, ()))).fit(x, labels)
        assert_close(model.logits(new).exp(), (9 * theirs.predict_proba(new) + 1 / classes) / 10)
        size = sum(2 * tree.tree_.node_count - tree.get_n_leaves() for tree in theirs.estimators_)
        assert model.count_parameters() == (size, 0)


@pytest.mark.parametrize("method", [Logistic, Svm, Forest])
@pytest.mark.parametrize("seen", [[1, 3], [0, 2, 4]])
def test_a_class_that_training_lacks_keeps_its_column(method, seen):
    views, labels = clusters(len(seen), noise=0.1)
    labels = torch.tensor(seen)[labels]
    probs = solved(method, views, labels, 5)(rows_of(views)).log_probs.exp()
    assert torch.equal(probs.argmax(1), labels)
    assert_close(probs.sum(1), [1] * 60)
    unseen = probs[:, [k for k in range(5) if k not in seen]]
    assert 0 < unseen.min() <= unseen.max() < 1 / 60


def test_a_view_has_no_more_say_in_the_kernel_for_being_wide():
    (first, second), labels = clusters(3)
    narrow, wide = ([first, second.repeat(1, copies)] for copies in (1, 50))
    assert_close(*(solved(Svm, views, labels, 3)(rows_of(views)).log_probs for views in (narrow, wide)), 1e-2)


def test_the_svm_calibrates_on_a_fold_that_lacks_a_class():
    views, labels = clusters(3, noise=3)
    inner = (torch.arange(60) < 30) & (labels != 1)
    assert (
        solved(Svm, views, labels, 3, [(*torch.where(inner), *torch.where(~inner))]).slope < USUAL_SLOPE / 2
    )


def test_calibration_recovers_the_true_slope_and_coupling_the_true_probabilities():
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(4000, 3, generator=generator)
    margins, probs = scores[:, :, None] - scores[:, None], (1.5 * scores).softmax(1)
    assert_close(couple(1.5 * margins).exp(), probs)
    labels = probs.multinomial(1, generator=generator)[:, 0]
    assert fit_slope([(margins, labels)]) == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize(
    ("method", "classes", "rows", "reason"),
    [(Svm, 10, 150_000, "150,000 rows"), (Svm, 1251, 5000, "1,251 classes"), (Forest, 1251, 150_000, "GiB")],
)
def test_declines_a_task_that_is_too_large(method, classes, rows, reason):
    assert reason in method.declines(Task((10,), classes, rows), method.resolve({}))
    assert method.declines(Task((3631,), 100, 8000), method.resolve({})) is None
