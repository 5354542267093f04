"""The stock phrases that sites print around their content, as regular expressions by meaning."""

import re

from issuetracker.extract.document.text import width

MAX_SIGNATURE_WIDTH = 100

# The parts of Korean sign-offs, in the syntax that Python and RE2 share.
REPORTER = "기자|특파원"
REPORTERS_NAME = (
    rf"[가-힣]{{2,4}} ?(?:(?:선임|수석|전문|인턴|객원|수습|시민|[가-힣]{{2}}전문) ?)?(?:{REPORTER}|논설위원)"
)
EMAIL = r"[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+"
_UNAUTHORISED = "무단"
_RIGHTS_HOLDER = "저작권자 ?[(©ⓒ]"
_TIPS = "(기사 ?)?제보"

# Found anywhere in a short line.
COPYRIGHT = (
    rf"(?:{_UNAUTHORISED}|재배포).{{0,40}}(?:금지(?![가-힣])|금지[합됩]니다|금합니다|금함)|{_RIGHTS_HOLDER}"
    r"|all rights reserved|^\W*(?:copyright|[©ⓒ])|無断転載|版权所有|未经授权"
)
TIP_LINES = (
    rf"^\W*{_TIPS} ?(?:는|하기|및|[:：])|제보를 (?:기다립니다|받습니다)|제보가 뉴스가 됩니다"
    rf"|^\W*(?:\w+ )?{_TIPS}\W*$"
)
# A way to reach someone. It is the newsroom's where it follows the text, and a notice's own after "문의".
CONTACTS = (
    r"^[^\w\s]+ ?(?:제보 ?)?(?:전화|이?메일|카카오 ?톡|카톡|문자|팩스|라인|텔레그램|홈페이지|사이트|온라인|유튜브"
    r"|페이스북|앱|e-?mail|tel)(?![가-힣])"
)
NEWSROOM_CONTACTS = r"제보|(?:카카오 ?톡|카톡).*(?:@|검색|채널|친구)"
FILE_TYPES = "hwpx?|pdf|docx?|xlsx?|pptx?|zip|jpe?g|png"
ATTACHMENTS = rf"^\W*(?:첨부(?: ?파일)?|attachments?)\b.*\.(?:{FILE_TYPES})\b"
# The words of a link to what a notice asks its readers to fill in or fetch.
FORM_LINKS = "신청|접수|다운로드|내려받기|첨부|서식|공고"
AD_LABELS = (
    r"^\W*(?:ad|advert(?:isement|ising)?|anzeige|werbung|publicité|publicidade?|annonse|광고|広告|广告)\W*$"
)
POINTERS = (
    r"^\W*(?:read (?:more|also|next)|also read|see (?:also|more)|related(?: \w+)?|recommended|more|watch"
    r"|don['’]t miss|you (?:may|might) also like"
    r"|lesen sie (?:auch|mehr)|auch (?:lesen|interessant)|mehr zum thema|(?:à )?lire aussi|lee también"
    r"|leia (?:também|mais)|les også|관련 ?(?:기사|뉴스)|関連記事|相关阅读) ?(?:[:：\]】>|]|$)"
)
TAG_LABELS = r"^\W*(?:tags?|tagged|filed under|schlagwörter|태그|タグ|标签) ?(?:[:：\]】]|$)"
# Anywhere in the line before some links, it says that they lead to other articles or to the site's accounts.
LEADS_ELSEWHERE = (
    r"\b(?:read|more|also|related|stories|articles|coverage|follow|share|subscribe|lesen|mehr|lire|aussi)\b"
    r"|관련|기사|뉴스|구독"
)
CONTINUATIONS = "^story continues|^continue reading"
APPEALS = r"^\W*(?:sign up|subscribe)\b.*\b(?:newsletter|inbox)|^\W*follow .{2,40} on (?:twitter|x|facebook|instagram)\b"
# An article's own sentence may open so too.
INVITATIONS = r"^\W*(?:click here (?:to|for)|sign up (?:for|to) (?:our|the)|subscribe to our|follow us on)\b"
CREDITS = (
    r"^(?!-)\W*(?:사진|그래픽|자료 ?사진|photo|foto|image|写真) ?[=:：]|^\W*(?:责任编辑|责编)"
    r"|^[▲△].*(?:사진 ?(?:제공 ?)?[=:：]|[ⓒ©]|[./(].{1,30}제공\W*$)"
)
# Set in a line, or at its end: "(사진=바다일보)", "/사진=바다일보".
PHOTO_CREDIT = (
    r"[(\[<〈【] ?(?:자료 ?)?(?:사진|그래픽|이미지)(?: ?(?:제공|출처))? ?[=:：][^)\]>〉】]{1,40}[)\]>〉】]"
    r"|(?:/ ?|(?<= ))사진(?: ?제공)? ?=.{1,30}$"
)
TIMESTAMPS = (
    r"^\W*(?:기사 ?|최종 ?)?(?:입력|등록|승인|수정|작성|송고)(?:일|일시|시간)?\W*\d\d"
    r"|^\d{4}[-./] ?\d\d?[-./] ?\d\d?\W+(?:오[전후] )?\d\d?:[\d:]+$"
)
IMPRINT = "(?:등록번호|등록일자|발행인|편집인|보호책임자|대표전화|통신판매업)(?![가-힣])"

# For a rule's body. No other evidence is weighed there, so each fits a whole short line or its first words,
# and a paragraph on the same subject stays.
SIGN_OFFS = (
    rf"^.{{0,60}}{_UNAUTHORISED}.{{0,8}}(?:전재|전제|복제|복사|배포|도용|사용|이용|수집).{{0,40}}금(?:지|지합니다|합니다)[\W\d]*$"
    rf"|^[\W\d]*(?:{_RIGHTS_HOLDER}|copyrights? ?[(©ⓒ]|[©ⓒ]).{{0,100}}$|^.{{0,20}}(?:{REPORTER})\W*{EMAIL}\W*$"
)

# The captions of a notice board's header.
BOARD_TITLE = "(?:글 ?)?제 ?목|subject|title|件名|标题"
BOARD_DETAILS = (
    "작성자|글쓴이|(?:작성|등록|게시|공고)일[자시]?|조회수?|담당 ?부서|posted(?: on| by)?|date|views"
)
# What a site calls its front page, and the keywords that fit every page of a news site.
HOME_LINKS = "home|홈|홈으로|처음|처음으로|메인|main|ホーム|首页|start|startseite|top|トップ|accueil|inicio"
SITE_KEYWORDS = r"(?:\w{2,3} ?)?(?:뉴스|신문|일간지|언론사?)|속보|(?:breaking |latest |local )?news|newspaper"
SECTION_KEYWORDS = "정치|경제|사회|문화|국제|세계|스포츠|연예|생활|지역|오피니언|사설|칼럼|포토|영상"

# The titles of boxes, and the texts of links that name no page.
COMMENTS_TITLES = (
    r"(?:전체 ?|독자 ?)?댓글(?: ?목록)?|독자 ?의견|comments?|kommentare|commentaires|comentarios"
    r"|leave a (?:reply|comment)|コメント|评论"
)
OTHER_ARTICLES_TITLES = (
    r"(?:관련|추천|인기|주요|최신|많이 ?본) ?(?:기사|뉴스)|related(?: \w+)?|most (?:read|popular)|you may also like"
    r"|関連記事|相关(?:新闻|阅读)"
)
OTHER_PRODUCTS_TITLES = (
    r"^(?:related|similar|recommended|recently viewed|more (?:from|like)|frequently bought|add-?ons|best ?sellers?)"
    r"|(?:may|might) (?:also )?like|also (?:bought|viewed|like)"
    r"|(?:관련|추천|연관|인기|최근 ?본|비슷한|다른|추가(?: ?구성)?) ?상품|함께 ?(?:보|본|구매)|関連商品|おすすめ|ähnliche"
    r"|similaires|relacionados|correlati|похожие"
)
MORE_LINKS = (
    r"(?:read|see|view|show|load|learn) (?:more|all|article|full story)|more(?: news| stories)?|continue reading"
    r"|weiterlesen|mehr|lire la suite|leer más|(?:기사 ?)?더 ?보기|(?:자세히|전체) ?보기|続きを読む|もっと見る|更多"
    r"|阅读全文"
)
PAGING_LINKS = (
    r"(?:next|prev(?:ious)?)(?: page)?|(?:older|newer)(?: \w+)?|first|last|(?:다음|이전)(?: ?페이지)?|처음|마지막"
    r"|목록|次へ|前へ|[上下]一页"
)

_SIGNATURE = re.compile(
    rf"\W*(?:[\w.]+ ?[=/ ] ?){{0,2}}[가-힣]{{2,4}} ?\w{{0,4}}(?:{REPORTER})\W*(?:{EMAIL}\W*)?|\W*{EMAIL}\W*"
)


def phrases(*groups: str) -> re.Pattern[str]:
    return re.compile("|".join(groups), re.IGNORECASE)


def whole_label(*groups: str) -> re.Pattern[str]:
    """Matches a text that is one of the phrases and nothing else, but for marks and a count."""
    return phrases(rf"[\W\d]*+(?:{'|'.join(groups)})[\W\d개건]*\Z")


def is_signature(text: str) -> bool:
    """A line that is only a Korean reporter's name, an e-mail address, or both."""
    return width(text) < MAX_SIGNATURE_WIDTH and _SIGNATURE.fullmatch(text) is not None
