import json

import atomsense
from atomsense.pipeline.loading import locate


def test_the_champions_answer_as_they_did(old_project):
    then = json.loads((old_project / "answers.json").read_text())
    assert locate("semantic-groups").is_relative_to(old_project)
    assert list(atomsense.load("semantic-groups").predict(then["terms"])["predicted_group"]) == then["groups"]
    assert list(atomsense.load("word-senses").annotate(then["text"])["concept"]) == then["concepts"]
