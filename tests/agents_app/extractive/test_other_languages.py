"""Quoting by the multilingual cross-encoder, or else by the embedder and the question's words."""

import pytest

PAGES = {
    "de": (
        "Das Büro öffnet um acht Uhr. Jeder Urlaubsantrag geht an die Teamleitung.",
        ("Wer bekommt den Antrag auf Urlaub?", "Teamleitung"),
        "Wie hoch ist der höchste Berg in Afrika?",
    ),
    "es": (
        "La oficina de Sevilla abre a las ocho. Las facturas se envían cada lunes.",
        ("¿Cuándo se envía una factura?", "cada lunes"),
        "¿Cuántos habitantes tiene Valparaíso?",
    ),
    "ru": (
        "Офис открывается в восемь часов. Счета отправляют каждый понедельник.",
        ("Когда открывают офис?", "восемь"),
        "Какая гора самая высокая в Африке?",
    ),
    "zh": (
        "办公室早上八点开门。发票每周一寄出。",
        ("发票什么时候寄出？", "每周一"),
        "非洲最高的山是什么？",
    ),
}


@pytest.mark.parametrize("reranker", ["", "off"])
@pytest.mark.parametrize("language", PAGES)
def test_a_question_is_answered_or_declined(home, settings, language, reranker, caplog):
    settings.RERANK_MODEL = reranker
    settings.KNOWLEDGE_LANGUAGE, settings.EMBEDDING_MODEL = language, settings.MULTILINGUAL_EMBEDDER
    text, (question, answer), unanswerable = PAGES[language]
    home.add("info.html", f'<html lang="{language}"><title>Info</title><p>{text}</p></html>')
    home.process()
    assert answer in home.json("ask", question)["answer"]
    assert not home.json("ask", unanswerable)["answered"]
    assert "without the reranker" not in caplog.text


def test_the_english_reranker_does_not_judge_a_question_in_another_script(home, settings):
    settings.EMBEDDING_MODEL = settings.MULTILINGUAL_EMBEDDER
    home.add("parking.md", "# Parking\n\nVisitors can park their cars in the yard.")
    home.process()
    assert "in the yard" in home.json("ask", "आगंतुक अपनी कार कहाँ पार्क कर सकते हैं?")["answer"]


def test_a_quote_that_opens_with_a_pronoun_comes_with_the_sentence_before(home, settings):
    settings.KNOWLEDGE_LANGUAGE, settings.EMBEDDING_MODEL = "de", settings.MULTILINGUAL_EMBEDDER
    text = "Jonas Roth kam 2019 zu uns. Er genehmigt alle Dienstreisen ins Ausland."
    home.add("info.md", f"# Info\n\nDas Büro öffnet früh. {text}")
    home.process()
    assert home.json("ask", "Wer genehmigt Dienstreisen ins Ausland?")["answer"].startswith(text)
