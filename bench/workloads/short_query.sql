create table t as with recursive c(x) as (select 1 union all select x+1 from c where x<150000) select x, (x*7919)%10007 k, printf('%x',x*2654435761) s from c;
create index i on t(k);
select count(*), sum(n) from (select substr(s,1,4) p, count(distinct k) n from t group by p order by n);
select count(*) from t a join t b on a.k=b.k where a.x<40000 and b.x>a.x;
