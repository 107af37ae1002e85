-- Queries the CSV reports of many builds, in the current folder, as one table:
--     buildstat report --format csv -o "reports/$(date +%s).csv"
--     cd reports && duckdb <fleet.sql
CREATE VIEW invocation AS
SELECT * FROM read_csv('*.csv', union_by_name = true, filename = true);

-- How long builds take on each host, and how busy they keep its cores.
SELECT host, cpus, count(*) AS builds, round(median(wall_s), 1) AS wall_s,
       round(100 * sum(cpu_s) / sum(wall_s * cpus)) AS busy_percent
FROM (SELECT host, cpus, build_wall_s AS wall_s, sum(cpu_s) AS cpu_s
      FROM invocation GROUP BY filename, host, cpus, build_wall_s)
GROUP BY ALL ORDER BY wall_s;

-- The sources that cost the fleet most, and how often they held a build up.
SELECT input, count(*) AS compiles, round(sum(cpu_s), 1) AS cpu_s,
       max(peak_rss_bytes) // 1048576 AS peak_mib, count_if(critical) AS on_critical_path
FROM invocation WHERE kind = 'compile'
GROUP BY input ORDER BY sum(cpu_s) DESC LIMIT 20;

-- Each stage's CPU time per build, week by week.
SELECT date_trunc('week', started)::DATE AS week, stage,
       round(sum(cpu_s) / count(DISTINCT filename), 1) AS cpu_s
FROM invocation GROUP BY ALL ORDER BY week DESC, cpu_s DESC LIMIT 20;
