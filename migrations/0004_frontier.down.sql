DROP TABLE activity, workers, site_settings, sources, seen_urls, robots, hosts, host_queues, jobs;
DROP FUNCTION site_settings_changed;
DROP SEQUENCE job_order;
