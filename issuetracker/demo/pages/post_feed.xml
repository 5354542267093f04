<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel><title>Harbour Post</title>{% for story in stories %}
<item><title>{{ story.title }}</title><link>{{ origin }}/story/{{ story.number }}</link></item>{% endfor %}
</channel></rss>
