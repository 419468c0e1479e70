"""The words of Jira's exports in its main languages other than English.

Each table has a line for each language: Spanish, German, French, Portuguese, Italian, Dutch,
Polish, Russian, Japanese, Chinese and Korean. A file's language is never decided, because Jira
mixes translated names with English ones in a single export.
"""

import re
import unicodedata

COLUMNS = {
    "title": """resumen, título
        zusammenfassung, titel
        résumé, titre
        resumo
        riepilogo, titolo
        samenvatting
        podsumowanie, tytuł
        тема, резюме, название
        要約, 件名
        概要, 摘要, 标题
        요약, 제목""",
    "id": """clave de incidencia, clave de la incidencia, clave
        vorgangsschlüssel, schlüssel
        clé de ticket, clé
        chave da item, chave do item, chave
        chiave ticket, chiave
        issuecode, sleutel
        klucz zgłoszenia, klucz
        ключ проблемы, ключ задачи, ключ вопроса, ключ
        課題キー, キー
        问题关键字, 事务密钥
        이슈 키""",
    "number": """id de la incidencia
        vorgangs-id
        id de ticket
        id da item, id do item
        id ticket
        id. zgłoszenia
        идентификатор проблемы, идентификатор задачи
        課題id, 課題 id
        问题id, 事务 id
        이슈 id""",
    "type": """tipo de incidencia, tipo
        vorgangstyp
        type de ticket
        tipo de item, tipo do item
        tipo ticket, tipo di ticket
        issuetype
        typ zgłoszenia
        тип задачи, тип запроса
        課題タイプ
        问题类型, 事务类型
        이슈 유형""",
    "status": """estado
        état, statut
        stato
        статус
        ステータス, 状態
        状态
        상태""",
    "category": """categoría de estado
        statuskategorie
        catégorie d'état
        categoria do status
        categoria stato
        statuscategorie
        kategoria statusu
        категория статуса
        ステータス カテゴリ, ステータスカテゴリ
        状态类别
        상태 범주""",
    "resolution": """resolución
        lösung
        résolution
        resolução
        risoluzione
        oplossing
        rozwiązanie
        решение, резолюция
        解決状況
        解决结果
        해결""",
    "parent": """principal, clave principal, enlace de epic
        übergeordnet, epic-verknüpfung
        clé parent, lien d'epic
        pai, chave pai
        principale
        bovenliggend
        element nadrzędny
        родитель, ссылка на эпик
        親, エピック リンク
        父级, 史诗链接
        상위 항목""",
    "blocked by": "eingehende vorgangsverknüpfung (blocks), lien du ticket entrant (blocks)",
    "blocks": "ausgehende vorgangsverknüpfung (blocks), lien de ticket sortant (blocks)",
    "description": """descripción
        beschreibung
        descrição
        descrizione
        beschrijving, omschrijving
        opis
        описание
        説明
        描述
        설명""",
    "criteria": """criterios de aceptación
        akzeptanzkriterien
        critères d'acceptation
        critérios de aceitação, critérios de aceite
        criteri di accettazione
        acceptatiecriteria
        kryteria akceptacji
        критерии приемки
        受け入れ基準
        验收标准""",
    "priority": """prioridad
        priorität
        priorité
        prioridade
        prioriteit
        priorytet
        приоритет
        優先度
        优先级
        우선 순위, 우선순위""",
    "rank": "rang, ранг, ランク, 等级, 순위",
}

CUSTOM_FIELD = """campo personalizado
    benutzerdefinierte felder, benutzerdefiniertes feld
    champs personnalisés, champ personnalisé
    campo personalizzato
    aangepast veld
    pole niestandardowe
    пользовательское поле
    カスタムフィールド, カスタム フィールド
    自定义字段
    사용자정의 필드, 사용자 정의 필드"""

EPIC = "épica, épico, épique, epik, эпик, エピック, 史诗, 长篇故事, 에픽"

SUBTASK = """subtarea
    unteraufgabe, sub-aufgabe
    sous-tâche
    subtarefa
    sottotask, sottoattività
    subtaak
    podzadanie
    подзадача
    サブタスク
    子任务
    하위 작업"""

STATUSES = {
    "open": """por hacer, tareas por hacer, abierta, abierto, pendiente, reabierta, sin resolver
        zu erledigen, offen, neu, erneut geöffnet, nicht erledigt
        à faire, ouvert, ouverte, rouvert, non résolu
        a fazer, tarefas pendentes, itens pendentes, pendente, aberto, aberta, não resolvido
        da fare, da completare, aperto
        te doen, nog doen
        do zrobienia, otwarte
        к выполнению, сделать, открыт, открыта, открыто, бэклог, не решен
        作業前, 未着手, 未対応, オープン, 未解決
        待办, 开放, 打开, 未开始, 未解决
        해야 할 일, 할 일, 미해결""",
    "started": """en curso, en progreso
        in arbeit, in bearbeitung
        en cours
        em andamento, em progresso
        in corso
        actief, in uitvoering
        w toku
        в работе
        進行中
        处理中, 进行中, 正在进行
        진행 중""",
    "done": """finalizada, finalizado, listo, hecho, cerrada, cerrado, resuelta, resuelto, terminado
        completado, completada, implementado, ya implementado, ya hecho
        fertig, erledigt, geschlossen, behoben, abgeschlossen, umgesetzt, bereits umgesetzt
        terminé, terminé(e), fini, fait, fermé, résolu, implémenté, déjà implémenté, déjà fait
        concluído, concluída, itens concluídos, feito, fechado, fechada, resolvido, já implementado
        fatto, completato, completata, chiuso, risolto
        gereed, klaar, gesloten, opgelost
        gotowe, zrobione, zamknięte, rozwiązane
        готово, выполнено, сделано, закрыт, закрыта, закрыто, решен, решена, решено, реализовано
        完了, クローズ, 解決済み, 実装済み
        完成, 已完成, 已关闭, 已解决, 已实现
        완료, 해결됨""",
    "dropped": """cancelada, cancelado, no se hará, duplicado, duplicada, rechazada, rechazado
        abgebrochen, wird nicht erledigt, duplikat, abgelehnt
        annulé, annulé(e), ne sera pas fait, doublon, rejeté
        não será feito, rejeitado
        annullato, duplicato
        geannuleerd, duplicaat
        anulowane, odrzucone
        отменено, отменен, отменена, дубликат, не будет выполнено
        キャンセル, 対応しない, 重複
        已取消, 重复
        취소, 취소됨, 중복, 복제""",
}

PRIORITIES = {
    "critical": """más alta, muy alta, crítica, urgente
        höchste, am höchsten, kritisch
        la plus élevée, la plus haute, critique
        mais alta, altíssima
        massima
        hoogste
        najwyższy
        наивысший, самый высокий, критический
        最高
        가장 높음""",
    "high": "alta, alto, hoch, élevée, haute, hoog, wysoki, высокий, 高, 높음",
    "normal": "media, medio, mittel, moyenne, moyen, gemiddeld, średni, средний, 中, 중간, 보통",
    "low": """baja, bajo, más baja, muy baja
        niedrig, niedrigste, gering
        basse, faible, la plus basse
        baixa, mais baixa
        bassa, minima
        laag, laagste
        niski, najniższy
        низкий, самый низкий
        低, 最低
        낮음, 가장 낮음""",
}

_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Return a text's words in lower case, without accents or punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(re.findall(r"[^\W_]+", text.lower())) or text.strip()


def split_names(*tables: str) -> list[str]:
    """Return the folded names in texts that separate them with commas or line breaks."""
    return [fold(name) for table in tables for name in re.split(r", |\n", table) if name]
