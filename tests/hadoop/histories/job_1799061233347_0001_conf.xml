<?xml version='1.0' encoding='UTF-8'?>
<configuration>
<property><name>yarn.scheduler.minimum-allocation-mb</name><value>1024</value><final>false</final><source>yarn-default.xml</source><source>job.xml</source></property>
<property><name>mapreduce.job.running.map.limit</name><value>0</value><final>false</final><source>mapred-default.xml</source><source>job.xml</source></property>
<property><name>mapreduce.job.reduce.slowstart.completedmaps</name><value>0.05</value><final>false</final><source>mapred-default.xml</source><source>job.xml</source></property>
<property><name>mapreduce.reduce.memory.mb</name><value>1024</value><final>false</final><source>mapred-site.xml</source><source>job.xml</source></property>
<property><name>mapreduce.reduce.shuffle.parallelcopies</name><value>5</value><final>false</final><source>mapred-default.xml</source><source>job.xml</source></property>
<property><name>mapreduce.input.fileinputformat.numinputfiles</name><value>3</value><final>false</final><source>programmatically</source><source>job.xml</source></property>
<property><name>yarn.app.mapreduce.am.resource.mb</name><value>1024</value><final>false</final><source>mapred-site.xml</source><source>job.xml</source></property>
<property><name>mapreduce.map.memory.mb</name><value>1024</value><final>false</final><source>mapred-site.xml</source><source>job.xml</source></property>
<property><name>mapreduce.job.running.reduce.limit</name><value>0</value><final>false</final><source>mapred-default.xml</source><source>job.xml</source></property>
<property><name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name><value>1000</value><final>false</final><source>mapred-default.xml</source><source>job.xml</source></property>
<property><name>dfs.replication</name><value>3</value><final>false</final><source>hdfs-site.xml</source><source>job.xml</source></property>
</configuration>