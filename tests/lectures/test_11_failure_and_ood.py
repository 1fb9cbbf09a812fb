import pytest
import torch

from course_lib import data

pytestmark = pytest.mark.slow


def test_the_model_is_sure_about_things_that_are_not_clothing(lecture):
    sure = lecture.over_ninety
    assert sure["random pixels"] > 0.55
    assert sure["inverted"] == pytest.approx(sure["clothing"], abs=0.08)
    said = lecture.answers["random pixels"].indices
    assert (said == data.CLASSES.index("bag")).float().mean() > 0.95


def test_confidence_ranks_errors_well_but_most_flagged_answers_are_fine(lecture):
    assert lecture.baseline_auroc == pytest.approx(0.9, abs=0.015)
    assert lecture.precision[lecture.recall >= 0.8].max() < 0.42
    assert (~lecture.wrong).sum() > 8 * lecture.wrong.sum()


def test_rare_errors_lower_the_aupr_and_not_the_auroc(lecture):
    common, _, rare = lecture.rarity.values()
    assert rare["AUROC"] == pytest.approx(common["AUROC"], abs=0.04)
    assert rare["AUPR, errors positive"] < common["AUPR, errors positive"] / 2
    assert common["AUPR, successes positive"] > 0.98


def test_skipping_half_leaves_under_one_error_in_a_hundred(lecture):
    assert lecture.risks["confidence"][4999] < 0.01


def test_each_score_wins_a_row_and_has_a_blind_spot(lecture):
    table = lecture.ood_auroc
    winners = {row: max(scores, key=scores.get) for row, scores in table.items()}
    assert winners["inverted"] == "Mahalanobis"
    assert winners["dim images"] == "energy"
    assert winners["errors on clothing"] == "max probability"
    assert list(table["random pixels"].values()) == sorted(table["random pixels"].values())
    assert table["inverted"]["max probability"] < 0.56 and table["inverted"]["energy"] < 0.7
    assert table["dim images"]["Mahalanobis"] == pytest.approx(0.3, abs=0.06)


def test_unseen_classes_are_hard_when_a_seen_one_resembles_them(lecture):
    runs = torch.tensor(list(lecture.near_auroc.values()))
    bag, boot, coat = runs.mean(dim=1).T
    assert bag[2] > 0.94
    assert boot[:2].max() < 0.65 and boot[2] > 0.8
    assert coat.argmax() == 0 and coat.max() < 0.8
    assert (runs[1].amax(dim=0) - runs[1].amin(dim=0)).max() > 0.1


def test_true_class_probability_is_nearly_perfect(lecture):
    assert lecture.tcp_auroc > 0.995
    assert lecture.tcp[lecture.wrong].max() <= 0.5 and lecture.tcp[~lecture.wrong].min() >= 0.1


def test_confidnet_wins_only_with_many_fresh_errors(lecture):
    standard, memorized, few, many = lecture.confidnet_auroc.mean(dim=0) - torch.tensor(
        lecture.plain_auroc
    )
    assert standard < -0.01 and memorized < -0.1 and few < -0.01 and 0 < many < 0.05
    assert lecture.errors_to_learn_from[1] < 10


def test_fresh_labels_do_more_for_the_classifier_than_for_confidnet(lecture):
    head, classifier = lecture.label_uses.values()
    assert classifier["accuracy"] > head["accuracy"] + 0.015
    assert classifier["AURC"] < head["AURC"] - 0.003


def test_mixup_calibrates_and_no_loss_improves_the_ranking_much(lecture):
    plain, ranking, mixup, rank_mixup = lecture.trained.values()
    assert mixup["ECE"] < plain["ECE"] / 3 and ranking["ECE"] < plain["ECE"]
    assert min(mixup["AURC"], rank_mixup["AURC"]) > plain["AURC"]
    assert ranking["AURC"] == pytest.approx(plain["AURC"], abs=0.004)
    assert all(row["AUROC"] < plain["AUROC"] + 0.01 for row in (ranking, mixup, rank_mixup))


def test_good_aurocs_make_weak_alarms(lecture):
    for row in lecture.operating_point.values():
        assert 0.8 < row["AUROC"] < 0.91
        assert row["digits caught"] < 0.5 and row["precision if 1% are digits"] < 0.1
