DROP TABLE unread_pages;
