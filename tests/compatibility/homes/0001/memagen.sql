BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	call_hash TEXT NOT NULL, 
	request TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	note TEXT NOT NULL, 
	lapses DOUBLE, 
	PRIMARY KEY (id)
);
CREATE TABLE audit (
	seq INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	session TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	target TEXT NOT NULL, 
	decision TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	grant TEXT NOT NULL, 
	ref BIGINT NOT NULL, 
	details TEXT NOT NULL, 
	mac TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit" VALUES(1,1798350232.37165,'vault_set','owner','','','token','','','',0,'{"fingerprint": "0c069003f83546dd", "hosts": ["api.example.org"]}','fc00b1f0e03a1df83c1671dec31765ac34dcfadaaf4bec9b02e2b184c0be8b72');
INSERT INTO "audit" VALUES(2,1.79835023724647593496e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','591945264c6b76e4804a0e67393d80c5ddcd253720d5e2e1b24399ca6afdf542');
INSERT INTO "audit" VALUES(3,1.79835023846206688881e+09,'grant','owner','','shell_execute','shell_execute:make*','','','0c3a2a2637',0,'{"identity": "built_in/builtin/shell_execute"}','1788f43572dbbf60c9b4d9809e5a8e22b69d7e0b448d3984c1f02189ca6ff436');
INSERT INTO "audit" VALUES(4,1.79835024429299783705e+09,'revoke','owner','','shell_execute','shell_execute:make*','','','0c3a2a2637',0,'{}','0d1d11648629ca22c64db711c37e9b38e22b03a9c6f6af79e08f6061d24ec34b');
INSERT INTO "audit" VALUES(5,1.79835024866211628915e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','5b01bb2ddb99bf41c83bb8d478d6d0e338a04d65b8e35741d43bbbe2d2ea5dd2');
INSERT INTO "audit" VALUES(6,1.79835024912714290619e+09,'grant','owner','','fs_write','fs_write','','','2d0a7480b6',0,'{"identity": "built_in/builtin/fs_write", "uses": 100}','4ab814ac09dc7c6256b7a4c613919f7a6651806e126787e81925b5cfef1b2d3e');
INSERT INTO "audit" VALUES(7,1.79835025465962219243e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','4b7f44e7ca34ef2e693a59a9e0103b51e9958be1889f5b10e2c0e029d2338daa');
INSERT INTO "audit" VALUES(8,1.7983502550594630241e+09,'call','owner','5d718d3956e2','fs_read','/tmp/example/work/0.txt','allowed','','',0,'{"by": "default", "hash": "4ecfc825d73b844a", "identity": "built_in/builtin/fs_read"}','66624d5c47b479fa8a9965ae859b2f6c55c8085fe6db6cb3791dcb5b4fa1b20d');
INSERT INTO "audit" VALUES(9,1.79835025506688952448e+09,'outcome','owner','5d718d3956e2','','','','ok','',8,'{}','13679b72e713646b869d6b7fba017bce9cd535d7d928216e9745ff84fcfcf9ca');
INSERT INTO "audit" VALUES(10,1.79835025516289854054e+09,'call','owner','5d718d3956e2','fs_write','/tmp/example/work/copy-0.txt','allowed','','2d0a7480b6',0,'{"by": "grant", "hash": "ba58439e18ea1c8a", "identity": "built_in/builtin/fs_write"}','8668bccde99349fb97db72b61ca9d486e75af953f3eeb50fd600f531e640afc1');
INSERT INTO "audit" VALUES(11,1.79835025562733364107e+09,'outcome','owner','5d718d3956e2','','','','ok','',10,'{}','23aa67da89031c4b0b7cde5316e10757b8f0a70d4296253073a7139e138cb5f2');
INSERT INTO "audit" VALUES(12,1.79835025573013067247e+09,'call','owner','5d718d3956e2','fs_read','/tmp/example/work/1.txt','allowed','','',0,'{"by": "default", "hash": "e334d2ea5a9eefc1", "identity": "built_in/builtin/fs_read"}','aa48013f4a5934900db24252fe35189f715917a9cd4c77825eae9dccf117f937');
INSERT INTO "audit" VALUES(13,1.79835025575635933875e+09,'outcome','owner','5d718d3956e2','','','','ok','',12,'{}','3946b6c04de10e61f52819e9f72fefa374628be928cc6542eec3d2d700d6bb4e');
INSERT INTO "audit" VALUES(14,1.79835025580143094067e+09,'call','owner','5d718d3956e2','fs_write','/tmp/example/work/copy-1.txt','allowed','','2d0a7480b6',0,'{"by": "grant", "hash": "ecb2d64b45ceb981", "identity": "built_in/builtin/fs_write"}','4ff08ed5e33565a7f5047b7dbc36ca77bea1c81f74067e8cf2fd91814a62f4f5');
INSERT INTO "audit" VALUES(15,1.79835025612717628478e+09,'outcome','owner','5d718d3956e2','','','','ok','',14,'{}','28ed4fbb7029a1e84f9832437709ae7e24efd7c5354f7de095b49b91d6eb29e3');
INSERT INTO "audit" VALUES(16,1.79835025616609239578e+09,'call','owner','5d718d3956e2','fs_read','/tmp/example/work/2.txt','allowed','','',0,'{"by": "default", "hash": "07b5c92b47f8537d", "identity": "built_in/builtin/fs_read"}','85f2547cdd37ddf5cd741df127282fb018ba516cca320b451037cfe3225875b5');
INSERT INTO "audit" VALUES(17,1.79835025618076848981e+09,'outcome','owner','5d718d3956e2','','','','ok','',16,'{}','0eda9a31904c8da37c811a2ad92bbd5d9c72b056a83db1078efb1ab2e8549e1c');
INSERT INTO "audit" VALUES(18,1.79835025625868391986e+09,'call','owner','5d718d3956e2','fs_write','/tmp/example/work/copy-2.txt','allowed','','2d0a7480b6',0,'{"by": "grant", "hash": "fe4fac29f9fe637e", "identity": "built_in/builtin/fs_write"}','108835891d1c7675034c37e5b4558df5218c90257f790a55227d5375b932552a');
INSERT INTO "audit" VALUES(19,1.79835025656186461451e+09,'outcome','owner','5d718d3956e2','','','','ok','',18,'{}','82fa69d05461998dacf76e4139a38b10376c70a9103f90a9e27dce7cc2c86a17');
INSERT INTO "audit" VALUES(20,1.79835025658943200113e+09,'call','owner','5d718d3956e2','tools_find','tools_find','allowed','','',0,'{"by": "default", "hash": "49b9851a5d0bd1da", "identity": "built_in/builtin/tools_find"}','69239e70a38621268fbb5e1c7cc9dabeaa2562595a86b11faa13111ba1b2ff18');
INSERT INTO "audit" VALUES(21,1.79835025804331564902e+09,'outcome','owner','5d718d3956e2','','','','ok','',20,'{}','a38a9116e61ba1b05662cefbdf7d97cd7d24933f2f74b59f6eb3e105f0ca225a');
INSERT INTO "audit" VALUES(22,1.79835025806391191486e+09,'call','owner','5d718d3956e2','widget_create','widget_create','allowed','','',0,'{"by": "default", "hash": "338178e27ec14f0d", "identity": "built_in/builtin/widget_create"}','5baf85bbf7cd540770f436f8c9a3918c154b39abf57a35a3eb7318818fcf34d8');
INSERT INTO "audit" VALUES(23,1.79835025814029574389e+09,'outcome','owner','5d718d3956e2','','','','ok','',22,'{}','5c49b2c18c066818edb1ad1fd5c24698c1ad1a0df2748473da5c55c52aec9db6');
INSERT INTO "audit" VALUES(24,1.79835027003206491475e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','8d820472e0f80138bc2bdba6847faedff87f224d56e6d516e74c393b9f896c25');
INSERT INTO "audit" VALUES(25,1.79835027263139939305e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','c8ae7997b354dd8d35e583762029054c59d689ad72de669ef41502f0847ae797');
INSERT INTO "audit" VALUES(26,1.79835027488469481465e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','03b594a7a6a4916908d163a5b2f932d02a4bd78758df9fab017851fa1b5fdb9b');
INSERT INTO "audit" VALUES(27,1.79835027955473470686e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','77a70f1e2bc86f4850a8dfc463146945d746e499a8576daf1412a347c8c4174e');
INSERT INTO "audit" VALUES(28,1.7983502871608815193e+09,'mcp_add','owner','','','time','','','',0,'{}','bdbcbe7a12414cb064185adfa974a5a57c427446e6b8f220923ccc37615c4abf');
INSERT INTO "audit" VALUES(29,1.79835030962480235099e+09,'web_add','owner','','','shelf','','','',0,'{}','c29ffd5a1ff4c84a05c27ff8b7098bfe9f9d8824e9e0c0ccdf064f8e6152f163');
INSERT INTO "audit" VALUES(30,1.79835031781641983992e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','b681bf25b357eff8812bd9c9993b078af42ee51b49099d8455b8cb6628e09280');
INSERT INTO "audit" VALUES(31,1.79835032603954601284e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','40d2de5e5e135bd097f5978dbabe63c1c505eddfe2d8838fd33eb581975bbcc6');
INSERT INTO "audit" VALUES(32,1.79835032657341599461e+09,'call','owner','0ad92bade8e3','fs_write','/tmp/example/work/greeting.txt','allowed','','2d0a7480b6',0,'{"by": "grant", "hash": "55378d0545569b03", "identity": "built_in/builtin/fs_write"}','f85d8f5a37e59533511373453d21c1daa64cf129bf897e65acefdee7bcf4c369');
INSERT INTO "audit" VALUES(33,1.79835032662861442568e+09,'outcome','owner','0ad92bade8e3','','','','ok','',32,'{}','974aee181e4133099b614d6a42a76abf0e274df910834281c43f20108afbed18');
INSERT INTO "audit" VALUES(34,1.79835033391654539112e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','76f18c4f82b94379ac53afba7ba0fdc81321a7a3e8e013f1f5310f5c82b02695');
INSERT INTO "audit" VALUES(35,1.79835040312872910498e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "0c069003f83546dd"}','10fa74403f630c65184eee62fd67e359756ce8d5670cae50dd70c4ce6e8dd182');
CREATE TABLE browsers (
	cookie TEXT NOT NULL, 
	csrf TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (cookie)
);
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	session TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	type TEXT NOT NULL, 
	ref TEXT, 
	tool TEXT, 
	data TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'5d718d3956e2',1.79835025470446753506e+09,'Noted',NULL,NULL,'{"topic":"workspace","text":"0.txt\n1.txt\n2.txt\ngreet.yaml\nnotes.txt\nshelf.json"}');
INSERT INTO "events" VALUES(2,'5d718d3956e2',1.79835025470667505265e+09,'UserSaid',NULL,NULL,'{"text":"Copy the pages. I live in Porto.","images":[]}');
INSERT INTO "events" VALUES(3,'5d718d3956e2',1.79835025499506306651e+09,'ToolsOffered',NULL,NULL,'{"names":["fs_read","fs_write","fs_edit","shell_execute","tools_find"]}');
INSERT INTO "events" VALUES(4,'5d718d3956e2',1.7983502550432538986e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_1_0","name":"fs_read","arguments":{"path":"0.txt"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":540,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(5,'5d718d3956e2',1.79835025506744718547e+09,'CallFinished','2aqx4moHG','fs_read','{"call_id":"call_1_0","ref":"2aqx4moHG","tool":"fs_read","arguments":{"path":"0.txt"},"status":"ok","output":"Page number 0","origin":"builtin","effect":"read","details":{},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(6,'5d718d3956e2',1.79835025508446907992e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_2_0","name":"fs_write","arguments":{"path":"copy-0.txt","content":"Page number 0"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":600,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(7,'5d718d3956e2',1.79835025566353654859e+09,'CallFinished','hHGjvZSeY','fs_write','{"call_id":"call_2_0","ref":"hHGjvZSeY","tool":"fs_write","arguments":{"path":"copy-0.txt","content":"Page number 0"},"status":"ok","output":"Wrote 13 bytes to copy-0.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/copy-0.txt\n@@ -0,0 +1 @@\n+Page number 0\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(8,'5d718d3956e2',1.79835025572785377505e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_3_0","name":"fs_read","arguments":{"path":"1.txt"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":672,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(9,'5d718d3956e2',1.79835025575707411768e+09,'CallFinished','xSnNfHv76','fs_read','{"call_id":"call_3_0","ref":"xSnNfHv76","tool":"fs_read","arguments":{"path":"1.txt"},"status":"ok","output":"Page number 1","origin":"builtin","effect":"read","details":{},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(10,'5d718d3956e2',1.79835025579118061066e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_4_0","name":"fs_write","arguments":{"path":"copy-1.txt","content":"Page number 1"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":732,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(11,'5d718d3956e2',1.79835025613334226601e+09,'CallFinished','j0HBGvVJR','fs_write','{"call_id":"call_4_0","ref":"j0HBGvVJR","tool":"fs_write","arguments":{"path":"copy-1.txt","content":"Page number 1"},"status":"ok","output":"Wrote 13 bytes to copy-1.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/copy-1.txt\n@@ -0,0 +1 @@\n+Page number 1\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(12,'5d718d3956e2',1.79835025616436529156e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_5_0","name":"fs_read","arguments":{"path":"2.txt"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":804,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(13,'5d718d3956e2',1.7983502561813230515e+09,'CallFinished','R9sBRbv5w','fs_read','{"call_id":"call_5_0","ref":"R9sBRbv5w","tool":"fs_read","arguments":{"path":"2.txt"},"status":"ok","output":"Page number 2","origin":"builtin","effect":"read","details":{},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(14,'5d718d3956e2',1.79835025624092125894e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_6_0","name":"fs_write","arguments":{"path":"copy-2.txt","content":"Page number 2"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":864,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(15,'5d718d3956e2',1.79835025657057809831e+09,'CallFinished','HGhTRqV3Y','fs_write','{"call_id":"call_6_0","ref":"HGhTRqV3Y","tool":"fs_write","arguments":{"path":"copy-2.txt","content":"Page number 2"},"status":"ok","output":"Wrote 13 bytes to copy-2.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/copy-2.txt\n@@ -0,0 +1 @@\n+Page number 2\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(16,'5d718d3956e2',1.7983502565874619484e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_7_0","name":"tools_find","arguments":{"query":"widget_create"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":936,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(17,'5d718d3956e2',1.79835025804888725279e+09,'CallFinished','SPTMWeVmi','tools_find','{"call_id":"call_7_0","ref":"SPTMWeVmi","tool":"tools_find","arguments":{"query":"widget_create"},"status":"ok","output":"widget_create(name?: str, spec: {kind: \"markdown\"|\"table\"|\"chart\"|\"metric\"|\"form\"|\"button\", props: object}, follows?: str)  # Show the user a widget: a table, a chart, a metric, a Markdown note, a form or a button.\nworkspace_create(name?: str, widget_ids: (int|str)[])  # Group widgets, by id or name, into a named dashboard.\nworkspace_apply(name: str)  # Switch the user''s dashboard to a workspace of widgets.\nfs_write(path: str, content: str)  # Create or overwrite a file.\ngit_commit(message: str, paths?: str[], new_branch?: str)  # Stage changes and commit them to git, after running the project''s tests and hooks.","origin":"builtin","effect":"read","details":{"tools":["widget_create","workspace_create","workspace_apply","fs_write","git_commit"]},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(18,'5d718d3956e2',1.7983502580495972634e+09,'ToolsOffered',NULL,NULL,'{"names":["fs_read","fs_write","fs_edit","shell_execute","tools_find","widget_create","workspace_create","workspace_apply","git_commit"]}');
INSERT INTO "events" VALUES(19,'5d718d3956e2',1.79835025805909252171e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_8_0","name":"widget_create","arguments":{"name":"done","spec":{"kind":"markdown","props":{"text":"Copied."}}},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":1675,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(20,'5d718d3956e2',1.79835025814076209069e+09,'CallFinished','xyG3amOsQ','widget_create','{"call_id":"call_8_0","ref":"xyG3amOsQ","tool":"widget_create","arguments":{"name":"done","spec":{"kind":"markdown","props":{"text":"Copied."}}},"status":"ok","output":"The user now sees widget 1, \"done\".","origin":"builtin","effect":"write","details":{"id":1,"widgets":[1],"plain":"done\nCopied."},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(21,'5d718d3956e2',1.79835025816253948208e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"All three are copied, pr\u00e8s du caf\u00e9.","calls":[],"reasoning":"","opaque":null,"usage":{"input_tokens":1758,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(22,'5d718d3956e2',1.79835025816285347943e+09,'TurnEnded',NULL,NULL,'{"ending":"answered","reason":""}');
INSERT INTO "events" VALUES(23,'0ad92bade8e3',1.79835032665244364739e+09,'CallFinished','up60TnMcO','fs_write','{"call_id":"9mLt9ZJlX","ref":"up60TnMcO","tool":"fs_write","arguments":{"path":"greeting.txt","content":"Hello, world"},"status":"ok","output":"Wrote 12 bytes to greeting.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/greeting.txt\n@@ -0,0 +1 @@\n+Hello, world\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
CREATE TABLE grants (
	id TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	session TEXT NOT NULL, 
	parent TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	expires DOUBLE, 
	uses_left INTEGER, 
	rate_limit INTEGER, 
	rate_window DOUBLE, 
	revoked DOUBLE, 
	tool TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "grants" VALUES('0c3a2a2637','{"tool": "shell_execute", "identity": "built_in/builtin/shell_execute", "kind": null, "targets": ["make*"], "workspace": "", "max_bytes": null, "methods": [], "network": true, "labels": [], "hosts": []}','owner','','',1.79835023845498538012e+09,NULL,NULL,NULL,NULL,1.79835024397629714013e+09,'shell_execute');
INSERT INTO "grants" VALUES('2d0a7480b6','{"tool": "fs_write", "identity": "built_in/builtin/fs_write", "kind": null, "targets": [], "workspace": "", "max_bytes": null, "methods": [], "network": true, "labels": [], "hosts": []}','owner','','',1.79835024911831402785e+09,NULL,96,NULL,NULL,NULL,'fs_write');
CREATE TABLE macro_calls (
	place INTEGER NOT NULL, 
	session TEXT NOT NULL, 
	trail TEXT NOT NULL, 
	steps TEXT NOT NULL, 
	held TEXT NOT NULL, 
	PRIMARY KEY (place)
);
INSERT INTO "macro_calls" VALUES(1,'5d718d3956e2','fbec1fafg','5 1 0b548b0f=9f499236','4c291fe8 25cbfc4f 9f499236');
INSERT INTO "macro_calls" VALUES(2,'5d718d3956e2','e8b78b83gfbec1fafg','7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','d1d45803 4c291fe8 25cbfc4f ff4c9647');
INSERT INTO "macro_calls" VALUES(3,'5d718d3956e2','fbec1fafge8b78b83gfbec1fafg','9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','55322ea9 25cbfc4f 54154193');
INSERT INTO "macro_calls" VALUES(4,'5d718d3956e2','e8b78b83gfbec1fafge8b78b83gfbec1fafg','11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','1a888ba6 25cbfc4f 593b9df3 55322ea9');
INSERT INTO "macro_calls" VALUES(5,'5d718d3956e2','fbec1fafge8b78b83gfbec1fafge8b78b83gfbec1fafg','13 1 0b548b0f=d281333d|11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','d281333d 25cbfc4f 7e1f7d6a');
INSERT INTO "macro_calls" VALUES(6,'5d718d3956e2','e8b78b83gfbec1fafge8b78b83gfbec1fafge8b78b83gfbec1fafg','15 1 0b548b0f=9c1cf908 fec530a9=7e1f7d6a fec530a9~1|13 1 0b548b0f=d281333d|11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','25cbfc4f 68d3876e 9c1cf908 7e1f7d6a');
INSERT INTO "macro_calls" VALUES(7,'5d718d3956e2','7b5913f3ge8b78b83gfbec1fafge8b78b83gfbec1fafge8b78b83gfbec1fafg','20 1 5e237e06=7bf20b6a c00e173e=fd77247c|15 1 0b548b0f=9c1cf908 fec530a9=7e1f7d6a fec530a9~1|13 1 0b548b0f=d281333d|11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','fd77247c 25cbfc4f 7bf20b6a c5ddee0f');
CREATE TABLE macro_cursor (
	event BIGINT NOT NULL
);
INSERT INTO "macro_cursor" VALUES(23);
CREATE TABLE macros (
	id TEXT NOT NULL, 
	trail TEXT NOT NULL, 
	status TEXT NOT NULL, 
	events TEXT NOT NULL, 
	successes INTEGER NOT NULL, 
	changed DOUBLE NOT NULL, 
	name TEXT, 
	approved TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (trail)
);
INSERT INTO "macros" VALUES('y5qi0y','e8b78b83gfbec1fafg','approved','[[5, 7], [9, 11], [13, 15]]',3,1.79835026661687278747e+09,'back_up','{"description": "Runs fs_read, then fs_write.", "schema": {"type": "object", "properties": {"path": {"type": "string", "description": "path of fs_read"}, "path2": {"type": "string", "description": "path of fs_write"}}, "required": ["path", "path2"]}, "routine": {"name": "back_up", "description": "Runs fs_read, then fs_write.", "parameters": {"path": {"description": "path of fs_read"}, "path2": {"description": "path of fs_write"}}, "steps": [{"id": "step1", "tool": "fs_read", "args": {"path": "{{ path }}"}}, {"id": "step2", "tool": "fs_write", "args": {"path": "{{ path2 }}", "content": "{{ steps.step1.output }}"}}]}, "tools": {"fs_read": "b9b400a7ec13f638", "fs_write": "d650297371eef61b"}}');
CREATE TABLE mcp_servers (
	name TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	state TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	sign_in TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	listing TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "mcp_servers" VALUES('time','9b72238656cdab07','ok','','{}','{"name": "time", "transport": "stdio", "command": ["mcp-server-time", "--local-timezone", "UTC"], "env": {}, "cwd": "", "added_in": "/tmp/example/work", "url": "", "headers": {}, "oauth": {}, "only": ["*"], "without": [], "start_timeout": 30, "timeout": 60}','{"names": ["get_current_time", "convert_time"], "approved": {"get_current_time": {"name": "get_current_time", "description": "Get current time in a specific timezone", "inputSchema": {"type": "object", "properties": {"timezone": {"description": "IANA timezone name (e.g., ''America/New_York'', ''Europe/London''). Use ''UTC'' as local timezone if no timezone provided by the user.", "type": "string"}}, "required": ["timezone"]}, "annotations": {"readOnlyHint": true}}, "convert_time": {"name": "convert_time", "description": "Convert time between timezones", "inputSchema": {"type": "object", "properties": {"source_timezone": {"description": "Source IANA timezone name (e.g., ''America/New_York'', ''Europe/London''). Use ''UTC'' as local timezone if no source timezone provided by the user.", "type": "string"}, "time": {"description": "Time to convert in 24-hour format (HH:MM)", "type": "string"}, "target_timezone": {"description": "Target IANA timezone name (e.g., ''Asia/Tokyo'', ''America/San_Francisco''). Use ''UTC'' as local timezone if no target timezone provided by the user.", "type": "string"}}, "required": ["source_timezone", "time", "target_timezone"]}, "annotations": {"readOnlyHint": true}}}, "changed": {}, "resources": false, "way": "new", "leading": false}');
CREATE TABLE memory_changes (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	time DOUBLE NOT NULL, 
	session TEXT, 
	change TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	node BIGINT NOT NULL, 
	target BIGINT
);
INSERT INTO "memory_changes" VALUES(1,1.7983502696764938831e+09,'5d718d3956e2','node_added','turn',1,NULL);
INSERT INTO "memory_changes" VALUES(2,1.79835026969775676726e+09,'5d718d3956e2','node_added','entity',2,NULL);
INSERT INTO "memory_changes" VALUES(3,1.79835026969775676726e+09,'5d718d3956e2','node_added','entity',3,NULL);
INSERT INTO "memory_changes" VALUES(4,1.79835026969775676726e+09,'5d718d3956e2','node_added','fact',4,NULL);
INSERT INTO "memory_changes" VALUES(5,1798350269.69928,'5d718d3956e2','edge_added','about',4,2);
INSERT INTO "memory_changes" VALUES(6,1798350269.69928,'5d718d3956e2','edge_added','refers_to',4,3);
INSERT INTO "memory_changes" VALUES(7,1798350269.69928,'5d718d3956e2','edge_added','derives_from',4,1);
INSERT INTO "memory_changes" VALUES(8,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',5,NULL);
INSERT INTO "memory_changes" VALUES(9,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',6,NULL);
INSERT INTO "memory_changes" VALUES(10,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',7,NULL);
INSERT INTO "memory_changes" VALUES(11,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',8,NULL);
INSERT INTO "memory_changes" VALUES(12,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',9,NULL);
INSERT INTO "memory_changes" VALUES(13,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',10,NULL);
INSERT INTO "memory_changes" VALUES(14,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',11,NULL);
INSERT INTO "memory_changes" VALUES(15,1.79835026975486302371e+09,'5d718d3956e2','node_added','call',12,NULL);
INSERT INTO "memory_changes" VALUES(16,1.79835026975486302371e+09,'5d718d3956e2','node_added','turn',13,NULL);
INSERT INTO "memory_changes" VALUES(17,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',6,5);
INSERT INTO "memory_changes" VALUES(18,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',7,6);
INSERT INTO "memory_changes" VALUES(19,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',8,7);
INSERT INTO "memory_changes" VALUES(20,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',9,8);
INSERT INTO "memory_changes" VALUES(21,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',10,9);
INSERT INTO "memory_changes" VALUES(22,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',11,10);
INSERT INTO "memory_changes" VALUES(23,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',12,11);
INSERT INTO "memory_changes" VALUES(24,1.79835026975535678859e+09,'5d718d3956e2','edge_added','follows',13,1);
INSERT INTO "memory_changes" VALUES(25,1.79835026976750874524e+09,'5d718d3956e2','node_added','task',14,NULL);
INSERT INTO "memory_changes" VALUES(26,1.7983502697683420181e+09,'5d718d3956e2','edge_added','derives_from',14,1);
INSERT INTO "memory_changes" VALUES(27,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',5,14);
INSERT INTO "memory_changes" VALUES(28,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',6,14);
INSERT INTO "memory_changes" VALUES(29,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',7,14);
INSERT INTO "memory_changes" VALUES(30,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',8,14);
INSERT INTO "memory_changes" VALUES(31,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',9,14);
INSERT INTO "memory_changes" VALUES(32,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',10,14);
INSERT INTO "memory_changes" VALUES(33,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',11,14);
INSERT INTO "memory_changes" VALUES(34,1.79835026977253651615e+09,'5d718d3956e2','edge_added','part_of',12,14);
INSERT INTO "memory_changes" VALUES(35,1.79835026980235862734e+09,NULL,'node_added','grant',15,NULL);
INSERT INTO "memory_changes" VALUES(36,1.79835026980235862734e+09,NULL,'node_added','revocation',16,NULL);
INSERT INTO "memory_changes" VALUES(37,1.79835026980235862734e+09,NULL,'node_added','actor',17,NULL);
INSERT INTO "memory_changes" VALUES(38,1.79835026980235862734e+09,NULL,'node_added','grant',18,NULL);
INSERT INTO "memory_changes" VALUES(39,1.79835026980235862734e+09,'5d718d3956e2','node_added','use',19,NULL);
INSERT INTO "memory_changes" VALUES(40,1.79835026980235862734e+09,'5d718d3956e2','node_added','use',20,NULL);
INSERT INTO "memory_changes" VALUES(41,1.79835026980235862734e+09,'5d718d3956e2','node_added','use',21,NULL);
INSERT INTO "memory_changes" VALUES(42,1.7983502698027570248e+09,NULL,'edge_added','owned_by',15,17);
INSERT INTO "memory_changes" VALUES(43,1.7983502698027570248e+09,NULL,'edge_added','revokes',16,15);
INSERT INTO "memory_changes" VALUES(44,1.7983502698027570248e+09,NULL,'edge_added','owned_by',18,17);
INSERT INTO "memory_changes" VALUES(45,1.7983502698027570248e+09,'5d718d3956e2','edge_added','used',19,18);
INSERT INTO "memory_changes" VALUES(46,1.7983502698027570248e+09,'5d718d3956e2','edge_added','used',20,18);
INSERT INTO "memory_changes" VALUES(47,1.7983502698027570248e+09,'5d718d3956e2','edge_added','used',21,18);
INSERT INTO "memory_changes" VALUES(48,1.79835026981283140189e+09,NULL,'node_revoked','grant',15,NULL);
INSERT INTO "memory_changes" VALUES(49,1.79835027003641915316e+09,NULL,'node_added','entity',22,NULL);
INSERT INTO "memory_changes" VALUES(50,1.79835027003641915316e+09,NULL,'node_added','entity',23,NULL);
INSERT INTO "memory_changes" VALUES(51,1.79835027003641915316e+09,NULL,'node_added','fact',24,NULL);
INSERT INTO "memory_changes" VALUES(52,1.79835027003668451303e+09,NULL,'edge_added','about',24,22);
INSERT INTO "memory_changes" VALUES(53,1.79835027003668451303e+09,NULL,'edge_added','refers_to',24,23);
INSERT INTO "memory_changes" VALUES(54,1.79835027265124130241e+09,NULL,'node_added','entity',25,NULL);
INSERT INTO "memory_changes" VALUES(55,1.79835027265124130241e+09,NULL,'node_added','fact',26,NULL);
INSERT INTO "memory_changes" VALUES(56,1.79835027265808534624e+09,NULL,'edge_added','about',26,22);
INSERT INTO "memory_changes" VALUES(57,1.79835027265808534624e+09,NULL,'edge_added','refers_to',26,25);
INSERT INTO "memory_changes" VALUES(58,1.79835027270093917844e+09,NULL,'node_revoked','fact',24,NULL);
INSERT INTO "memory_changes" VALUES(59,1.79835027271005868914e+09,NULL,'edge_added','ends',26,24);
INSERT INTO "memory_changes" VALUES(60,1.79835027494943881041e+09,NULL,'node_added','entity',27,NULL);
INSERT INTO "memory_changes" VALUES(61,1.79835027494943881041e+09,NULL,'node_added','entity',28,NULL);
INSERT INTO "memory_changes" VALUES(62,1.79835027494943881041e+09,NULL,'node_added','fact',29,NULL);
INSERT INTO "memory_changes" VALUES(63,1.79835027495084547998e+09,NULL,'edge_added','about',29,27);
INSERT INTO "memory_changes" VALUES(64,1.79835027495084547998e+09,NULL,'edge_added','refers_to',29,28);
INSERT INTO "memory_changes" VALUES(65,1.79835027963501596455e+09,NULL,'node_added','entity',30,NULL);
INSERT INTO "memory_changes" VALUES(66,1.79835027963501596455e+09,NULL,'node_added','entity',31,NULL);
INSERT INTO "memory_changes" VALUES(67,1.79835027963501596455e+09,NULL,'node_added','fact',32,NULL);
INSERT INTO "memory_changes" VALUES(68,1.79835027964202070235e+09,NULL,'edge_added','about',32,30);
INSERT INTO "memory_changes" VALUES(69,1.79835027964202070235e+09,NULL,'edge_added','refers_to',32,31);
INSERT INTO "memory_changes" VALUES(70,1.7983502835656020642e+09,NULL,'edge_revoked','refers_to',32,31);
INSERT INTO "memory_changes" VALUES(71,1.7983502835656020642e+09,NULL,'edge_revoked','about',32,30);
INSERT INTO "memory_changes" VALUES(72,1.79835028357797813416e+09,NULL,'node_revoked','fact',32,NULL);
INSERT INTO "memory_changes" VALUES(73,1.79835028361410713196e+09,NULL,'node_revoked','entity',30,NULL);
INSERT INTO "memory_changes" VALUES(74,1.79835028361410713196e+09,NULL,'node_revoked','entity',31,NULL);
INSERT INTO "memory_changes" VALUES(75,1.79835036628662729265e+09,'0ad92bade8e3','node_added','call',33,NULL);
INSERT INTO "memory_changes" VALUES(76,1.79835036632333636289e+09,'0ad92bade8e3','node_added','use',34,NULL);
INSERT INTO "memory_changes" VALUES(77,1.79835036633273887638e+09,'0ad92bade8e3','edge_added','used',34,18);
CREATE TABLE memory_cursors (
	name TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "memory_cursors" VALUES('events',23);
INSERT INTO "memory_cursors" VALUES('audit',34);
CREATE TABLE memory_edges (
	source BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	target BIGINT NOT NULL, 
	PRIMARY KEY (source, kind, target)
)
 WITHOUT ROWID

;
INSERT INTO "memory_edges" VALUES(4,'derives_from',1);
INSERT INTO "memory_edges" VALUES(14,'derives_from',1);
INSERT INTO "memory_edges" VALUES(13,'follows',1);
INSERT INTO "memory_edges" VALUES(4,'about',2);
INSERT INTO "memory_edges" VALUES(4,'refers_to',3);
INSERT INTO "memory_edges" VALUES(6,'follows',5);
INSERT INTO "memory_edges" VALUES(7,'follows',6);
INSERT INTO "memory_edges" VALUES(8,'follows',7);
INSERT INTO "memory_edges" VALUES(9,'follows',8);
INSERT INTO "memory_edges" VALUES(10,'follows',9);
INSERT INTO "memory_edges" VALUES(11,'follows',10);
INSERT INTO "memory_edges" VALUES(12,'follows',11);
INSERT INTO "memory_edges" VALUES(5,'part_of',14);
INSERT INTO "memory_edges" VALUES(6,'part_of',14);
INSERT INTO "memory_edges" VALUES(7,'part_of',14);
INSERT INTO "memory_edges" VALUES(8,'part_of',14);
INSERT INTO "memory_edges" VALUES(9,'part_of',14);
INSERT INTO "memory_edges" VALUES(10,'part_of',14);
INSERT INTO "memory_edges" VALUES(11,'part_of',14);
INSERT INTO "memory_edges" VALUES(12,'part_of',14);
INSERT INTO "memory_edges" VALUES(16,'revokes',15);
INSERT INTO "memory_edges" VALUES(15,'owned_by',17);
INSERT INTO "memory_edges" VALUES(18,'owned_by',17);
INSERT INTO "memory_edges" VALUES(19,'used',18);
INSERT INTO "memory_edges" VALUES(20,'used',18);
INSERT INTO "memory_edges" VALUES(21,'used',18);
INSERT INTO "memory_edges" VALUES(34,'used',18);
INSERT INTO "memory_edges" VALUES(24,'about',22);
INSERT INTO "memory_edges" VALUES(26,'about',22);
INSERT INTO "memory_edges" VALUES(24,'refers_to',23);
INSERT INTO "memory_edges" VALUES(26,'ends',24);
INSERT INTO "memory_edges" VALUES(26,'refers_to',25);
INSERT INTO "memory_edges" VALUES(29,'about',27);
INSERT INTO "memory_edges" VALUES(29,'refers_to',28);
CREATE TABLE memory_nodes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	ended DOUBLE, 
	learned DOUBLE NOT NULL, 
	revised DOUBLE NOT NULL, 
	owner TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	speaker TEXT NOT NULL, 
	thread TEXT, 
	slot TEXT, 
	session TEXT, 
	event BIGINT, 
	outside BOOLEAN NOT NULL, 
	status TEXT NOT NULL, 
	data JSON NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "memory_nodes" VALUES(1,'b98b2e7faa1e6421','turn','Copy the pages. I live in Porto.',1.79835025470667505265e+09,NULL,1.79835026965861487389e+09,0.0,'me','/tmp/example/work','the user','turns of 5d718d3956e2',NULL,'5d718d3956e2',2,0,'','{}');
INSERT INTO "memory_nodes" VALUES(2,'35eee2f123e8be29','entity','the user',1.79835025470667505265e+09,NULL,1.79835026968935537345e+09,0.0,'me','','',NULL,NULL,'5d718d3956e2',NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(3,'d722fb35251dd02d','entity','Porto',1.79835025470667505265e+09,NULL,1.79835026968935537345e+09,0.0,'me','','',NULL,NULL,'5d718d3956e2',NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(4,'747f94904f7eaba8','fact','I live in Porto',1.79835025470667505265e+09,NULL,1.79835026968935537345e+09,0.0,'me','','',NULL,'381833618ee18e0c','5d718d3956e2',2,0,'','{"subject": "the user", "relation": "lives in", "value": "Porto", "mode": "replaces", "quoted": true, "cues": "city town home country based located", "corrects": false}');
INSERT INTO "memory_nodes" VALUES(5,'b30aed55a9f94361','call','fs_read 0.txt: ok',1.79835025506744718547e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',5,0,'','{"tool": "fs_read", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(6,'e8845484da58c7a5','call','fs_write copy-0.txt: ok',1.79835025566353654859e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',7,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(7,'9981e93b62535d74','call','fs_read 1.txt: ok',1.79835025575707411768e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',9,0,'','{"tool": "fs_read", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(8,'f222fc2d00f293e6','call','fs_write copy-1.txt: ok',1.79835025613334226601e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',11,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(9,'0f5d923399bc5021','call','fs_read 2.txt: ok',1.7983502561813230515e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',13,0,'','{"tool": "fs_read", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(10,'d1aa75eb9a54ba99','call','fs_write copy-2.txt: ok',1.79835025657057809831e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',15,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(11,'ecc1e284a0062036','call','tools_find widget_create: ok',1.79835025804888725279e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',17,0,'','{"tool": "tools_find", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(12,'145acaf8a54d71df','call','widget_create done: ok',1.79835025814076209069e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','','calls of 5d718d3956e2',NULL,'5d718d3956e2',20,0,'','{"tool": "widget_create", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(13,'34e317f0e609f5d0','turn','All three are copied, près du café.',1.79835025816253948208e+09,NULL,1.79835026974246120455e+09,0.0,'me','/tmp/example/work','assistant','turns of 5d718d3956e2',NULL,'5d718d3956e2',21,0,'','{}');
INSERT INTO "memory_nodes" VALUES(14,'d652e34c54a6bd19','task','Copy the pages. I live in Porto. (answered after 8 calls, 0 of them failed)',1.79835025816285347943e+09,NULL,1.79835026976640510558e+09,0.0,'me','/tmp/example/work','',NULL,NULL,'5d718d3956e2',22,0,'answered','{}');
INSERT INTO "memory_nodes" VALUES(15,'999196f37337aeec','grant','grant 0c3a2a2637: shell_execute:make*',1.79835023846206688881e+09,1.79835024429299783705e+09,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'revoked','{"seq": 3}');
INSERT INTO "memory_nodes" VALUES(16,'5bbbeb0f33fe71be','revocation','owner revoked grant 0c3a2a2637',1.79835024429299783705e+09,NULL,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{"seq": 4}');
INSERT INTO "memory_nodes" VALUES(17,'f634fd92fede5b62','actor','owner',1.79835023846206688881e+09,NULL,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{"seq": 3}');
INSERT INTO "memory_nodes" VALUES(18,'5cd227e99622ec6e','grant','grant 2d0a7480b6: fs_write',1.79835024912714290619e+09,NULL,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{"seq": 6}');
INSERT INTO "memory_nodes" VALUES(19,'221ab823a4dfb8fc','use','fs_write used grant 2d0a7480b6',1.79835025516289854054e+09,NULL,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,'5d718d3956e2',NULL,0,'','{"seq": 10}');
INSERT INTO "memory_nodes" VALUES(20,'d5baf2faaeccf914','use','fs_write used grant 2d0a7480b6',1.79835025580143094067e+09,NULL,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,'5d718d3956e2',NULL,0,'','{"seq": 14}');
INSERT INTO "memory_nodes" VALUES(21,'e0e77ac58d91c1ac','use','fs_write used grant 2d0a7480b6',1.79835025625868391986e+09,NULL,1.79835026980042409893e+09,0.0,'me','','',NULL,NULL,'5d718d3956e2',NULL,0,'','{"seq": 18}');
INSERT INTO "memory_nodes" VALUES(22,'b88cd300ebce4ec3','entity','Example Ltd',1577836800.0,NULL,1.79835027003470301629e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(23,'2c3f9d8de59b718f','entity','Lisbon',1577836800.0,NULL,1.79835027003470301629e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(24,'8470d25e9aaeddc1','fact','Example Ltd is based in Lisbon',1577836800.0,1717200000.0,1.79835027003470301629e+09,0.0,'me','','',NULL,'45a10cdbca2948a3',NULL,NULL,0,'','{"subject": "Example Ltd", "relation": "is based in", "value": "Lisbon", "mode": "replaces", "naive": false}');
INSERT INTO "memory_nodes" VALUES(25,'b8bbf35aa75d1974','entity','Braga',1717200000.0,NULL,1.79835027263482284546e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(26,'976726578920966e','fact','Example Ltd is based in Braga',1717200000.0,NULL,1.79835027263482284546e+09,0.0,'me','','',NULL,'45a10cdbca2948a3',NULL,NULL,0,'','{"subject": "Example Ltd", "relation": "is based in", "value": "Braga", "mode": "replaces", "naive": false}');
INSERT INTO "memory_nodes" VALUES(27,'675a279df12e8dbe','entity','boiler',1.79835027493726611136e+09,NULL,1.79835027494548034664e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(28,'491a66ffe9307883','entity','serviced each October',1.79835027493726611136e+09,NULL,1.79835027494548034664e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(29,'bc7b1c52fc372d9a','fact','The boiler is serviced each October',1.79835027493726611136e+09,NULL,1.79835027494548034664e+09,0.0,'me','','',NULL,'bbfb65477087ce83',NULL,NULL,0,'','{"subject": "boiler", "relation": "is", "value": "serviced each October", "mode": "replaces", "cues": ""}');
INSERT INTO "memory_nodes" VALUES(33,'8cfe557e1ac94169','call','fs_write greeting.txt: ok',1.79835032665244364739e+09,NULL,1.79835036625521874423e+09,0.0,'me','/tmp/example/work','','calls of 0ad92bade8e3',NULL,'0ad92bade8e3',23,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(34,'486802fec86dd5f8','use','fs_write used grant 2d0a7480b6',1.79835032657341599461e+09,NULL,1.7983503663219242096e+09,0.0,'me','','',NULL,NULL,'0ad92bade8e3',NULL,0,'','{"seq": 32}');
CREATE TABLE memory_postings (
	term BIGINT NOT NULL, 
	node BIGINT NOT NULL, 
	weight SMALLINT NOT NULL, 
	PRIMARY KEY (term, node)
)
 WITHOUT ROWID

;
INSERT INTO "memory_postings" VALUES(-8480122788210508895,7,126);
INSERT INTO "memory_postings" VALUES(-8480122788210508895,8,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,5,126);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,6,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,7,126);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,8,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,9,126);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,10,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,33,126);
INSERT INTO "memory_postings" VALUES(-8058682628375557784,26,128);
INSERT INTO "memory_postings" VALUES(-7955475760854377474,11,126);
INSERT INTO "memory_postings" VALUES(-7955475760854377474,12,128);
INSERT INTO "memory_postings" VALUES(-6219003132136039148,11,126);
INSERT INTO "memory_postings" VALUES(-5593942037077850521,29,130);
INSERT INTO "memory_postings" VALUES(-5465131458755984965,11,126);
INSERT INTO "memory_postings" VALUES(-5465131458755984965,12,128);
INSERT INTO "memory_postings" VALUES(-5330650579088437789,1,128);
INSERT INTO "memory_postings" VALUES(-5330650579088437789,4,133);
INSERT INTO "memory_postings" VALUES(-5330650579088437789,14,118);
INSERT INTO "memory_postings" VALUES(-4729102443153845356,33,126);
INSERT INTO "memory_postings" VALUES(-4222027734140709756,29,130);
INSERT INTO "memory_postings" VALUES(-3331579697965769408,24,128);
INSERT INTO "memory_postings" VALUES(-3331579697965769408,26,128);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,5,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,6,124);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,7,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,8,124);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,9,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,10,124);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,11,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,12,128);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,33,126);
INSERT INTO "memory_postings" VALUES(-2910781601814751409,11,126);
INSERT INTO "memory_postings" VALUES(-299227940944694762,13,126);
INSERT INTO "memory_postings" VALUES(-104088929431804805,13,126);
INSERT INTO "memory_postings" VALUES(215574733146701810,14,118);
INSERT INTO "memory_postings" VALUES(1041733111324272300,5,126);
INSERT INTO "memory_postings" VALUES(1041733111324272300,6,124);
INSERT INTO "memory_postings" VALUES(1041733111324272300,7,126);
INSERT INTO "memory_postings" VALUES(1041733111324272300,8,124);
INSERT INTO "memory_postings" VALUES(1041733111324272300,9,126);
INSERT INTO "memory_postings" VALUES(1041733111324272300,10,124);
INSERT INTO "memory_postings" VALUES(1041733111324272300,33,126);
INSERT INTO "memory_postings" VALUES(1293751101365115298,6,124);
INSERT INTO "memory_postings" VALUES(1293751101365115298,8,124);
INSERT INTO "memory_postings" VALUES(1293751101365115298,10,124);
INSERT INTO "memory_postings" VALUES(1293751101365115298,33,126);
INSERT INTO "memory_postings" VALUES(2026641610454816815,12,128);
INSERT INTO "memory_postings" VALUES(2054458215615102482,5,126);
INSERT INTO "memory_postings" VALUES(2054458215615102482,7,126);
INSERT INTO "memory_postings" VALUES(2054458215615102482,9,126);
INSERT INTO "memory_postings" VALUES(2074703057303341853,24,128);
INSERT INTO "memory_postings" VALUES(2074703057303341853,26,128);
INSERT INTO "memory_postings" VALUES(2684015805871871774,4,133);
INSERT INTO "memory_postings" VALUES(2771957939270211869,29,130);
INSERT INTO "memory_postings" VALUES(3892733408884180296,24,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,1,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,4,133);
INSERT INTO "memory_postings" VALUES(3992438476934087825,5,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,6,124);
INSERT INTO "memory_postings" VALUES(3992438476934087825,7,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,8,124);
INSERT INTO "memory_postings" VALUES(3992438476934087825,9,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,10,124);
INSERT INTO "memory_postings" VALUES(3992438476934087825,11,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,12,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,13,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,14,118);
INSERT INTO "memory_postings" VALUES(3992438476934087825,24,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,26,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,29,130);
INSERT INTO "memory_postings" VALUES(3992438476934087825,33,126);
INSERT INTO "memory_postings" VALUES(4061413887106019425,9,126);
INSERT INTO "memory_postings" VALUES(4061413887106019425,10,124);
INSERT INTO "memory_postings" VALUES(4096406667270670753,13,126);
INSERT INTO "memory_postings" VALUES(5000362294993188835,5,126);
INSERT INTO "memory_postings" VALUES(5000362294993188835,6,124);
INSERT INTO "memory_postings" VALUES(5000362294993188835,14,118);
INSERT INTO "memory_postings" VALUES(5456504347186914331,13,126);
INSERT INTO "memory_postings" VALUES(5654012554485795167,1,128);
INSERT INTO "memory_postings" VALUES(5654012554485795167,4,133);
INSERT INTO "memory_postings" VALUES(5654012554485795167,14,118);
INSERT INTO "memory_postings" VALUES(6958054400551572335,14,118);
INSERT INTO "memory_postings" VALUES(7113368327898264743,4,133);
INSERT INTO "memory_postings" VALUES(7744020408621634739,14,118);
INSERT INTO "memory_postings" VALUES(7772892113044788718,4,133);
INSERT INTO "memory_postings" VALUES(8233924195629028026,4,133);
INSERT INTO "memory_postings" VALUES(8552404293268145985,1,128);
INSERT INTO "memory_postings" VALUES(8552404293268145985,14,118);
INSERT INTO "memory_postings" VALUES(8670748521553430584,4,133);
INSERT INTO "memory_postings" VALUES(8670748521553430584,24,128);
INSERT INTO "memory_postings" VALUES(8670748521553430584,26,128);
INSERT INTO "memory_postings" VALUES(8694732856190746816,14,118);
INSERT INTO "memory_postings" VALUES(8725641087027756500,4,133);
INSERT INTO "memory_postings" VALUES(8801878688738286892,1,128);
INSERT INTO "memory_postings" VALUES(8801878688738286892,6,124);
INSERT INTO "memory_postings" VALUES(8801878688738286892,8,124);
INSERT INTO "memory_postings" VALUES(8801878688738286892,10,124);
INSERT INTO "memory_postings" VALUES(8801878688738286892,13,126);
INSERT INTO "memory_postings" VALUES(8801878688738286892,14,118);
CREATE TABLE memory_tombstones (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "memory_tombstones" VALUES('eed1d0a995c8bd9e');
CREATE TABLE memory_vectors (
	node INTEGER NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (node)
);
CREATE TABLE model_quirks (
	model TEXT NOT NULL, 
	quirk TEXT NOT NULL, 
	learned DOUBLE NOT NULL, 
	PRIMARY KEY (model, quirk)
);
CREATE TABLE recipe_carriers (
	id TEXT NOT NULL, 
	host TEXT NOT NULL, 
	alive_until DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE recipe_exposures (
	id INTEGER NOT NULL, 
	run TEXT NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE recipe_runs (
	id TEXT NOT NULL, 
	recipe TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	schedule TEXT NOT NULL, 
	status TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	requests TEXT NOT NULL, 
	carrier TEXT NOT NULL, 
	leg INTEGER NOT NULL, 
	created DOUBLE NOT NULL, 
	updated DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "recipe_runs" VALUES('0ad92bade8e3','greet',1,'{"routine": {"name": "greet", "description": "Write a greeting.", "version": 1, "parameters": {"who": {"default": "world"}}, "steps": [{"tool": "fs_write", "args": {"path": "greeting.txt", "content": "Hello, {{ who }}"}}]}, "values": {"who": "world"}, "workspace": "/tmp/example/work", "rules": [], "called": {}}','','done','','','door-74e6c219b73d',1,1.7983503260944228172e+09,1.79835032665953230852e+09);
CREATE TABLE recipe_schedules (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	zone TEXT NOT NULL, 
	missed TEXT NOT NULL, 
	due DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "recipe_schedules" VALUES('schedule-a36140','{"routine": {"name": "greet", "description": "Write a greeting.", "version": 1, "parameters": {"who": {"default": "world"}}, "steps": [{"tool": "fs_write", "args": {"path": "greeting.txt", "content": "Hello, {{ who }}"}}]}, "values": {"who": "world"}, "workspace": "/tmp/example/work", "rules": [], "called": {}}','0 9 * * 1','UTC','once',1798448400.0);
CREATE TABLE recipe_steps (
	run TEXT NOT NULL, 
	step TEXT NOT NULL, 
	status TEXT NOT NULL, 
	content TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	PRIMARY KEY (run, step)
);
INSERT INTO "recipe_steps" VALUES('0ad92bade8e3','1','ok','{}',1.79835032665695714951e+09);
CREATE TABLE recipes (
	name TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	current BOOLEAN NOT NULL, 
	routine TEXT NOT NULL, 
	listing TEXT NOT NULL, 
	added DOUBLE NOT NULL, 
	PRIMARY KEY (name, version)
);
INSERT INTO "recipes" VALUES('greet',1,1,'{"name":"greet","description":"Write a greeting.","version":1,"parameters":{"who":{"default":"world"}},"steps":[{"tool":"fs_write","args":{"path":"greeting.txt","content":"Hello, {{ who }}"}}]}','["Write a greeting.", {"type": "object", "properties": {"who": {"type": "string", "default": "world"}}, "required": []}]',1.79835031788403701784e+09);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	title TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "sessions" VALUES('5d718d3956e2','conversation','Copy the pages. I live in Porto.','/tmp/example/work',1.7983502546878576279e+09);
INSERT INTO "sessions" VALUES('0ad92bade8e3','background','Recipe greet','/tmp/example/work',1.79835032610894751548e+09);
CREATE TABLE spend (
	day TEXT NOT NULL, 
	session TEXT NOT NULL, 
	cost DOUBLE NOT NULL, 
	PRIMARY KEY (day, session)
);
CREATE TABLE stops (
	actor TEXT NOT NULL, 
	PRIMARY KEY (actor)
);
CREATE TABLE tallies (
	"key" TEXT NOT NULL, 
	until DOUBLE NOT NULL
);
CREATE TABLE toggle_password (
	id INTEGER NOT NULL, 
	hash TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	tried DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE toggles (
	"key" TEXT NOT NULL, 
	state TEXT NOT NULL, 
	cap TEXT NOT NULL, 
	expires DOUBLE, 
	loosened DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "toggles" VALUES('code.auto_commit','permissive','null',NULL,0.0);
CREATE TABLE undo_steps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	workspace TEXT NOT NULL, 
	session TEXT NOT NULL, 
	turn TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	size BIGINT NOT NULL, 
	changes TEXT NOT NULL
);
INSERT INTO "undo_steps" VALUES(1,'df79411dd98a801792a136847fa59c9b','5d718d3956e2','SBIXkmzwP',1.79835025562870168681e+09,0,'{"copy-0.txt": [null, {"kind": "file", "mode": 420, "content": "f15bbf40abb3b2e5d1a56dd30849a93d5d25a765d7b4b555a1f11f0642ebd11c", "size": 13, "stamp": "2270756:1798350255173120156:13"}]}');
INSERT INTO "undo_steps" VALUES(2,'df79411dd98a801792a136847fa59c9b','5d718d3956e2','SBIXkmzwP',1.79835025612885499e+09,0,'{"copy-1.txt": [null, {"kind": "file", "mode": 420, "content": "ec9c02af8ef6a91c9eafba053c7a173179d031431bb8c3edeaee89a6f0016654", "size": 13, "stamp": "2271074:1798350255830742163:13"}]}');
INSERT INTO "undo_steps" VALUES(3,'df79411dd98a801792a136847fa59c9b','5d718d3956e2','SBIXkmzwP',1.79835025656929183004e+09,0,'{"copy-2.txt": [null, {"kind": "file", "mode": 420, "content": "e79773b63bc9b8c495ffe85e22792a29051bf4a921af6edb4a4d2deed59d53ba", "size": 13, "stamp": "2271090:1798350256272488899:13"}]}');
INSERT INTO "undo_steps" VALUES(4,'df79411dd98a801792a136847fa59c9b','0ad92bade8e3','lAmFelAWH',1.79835032663103175157e+09,0,'{"greeting.txt": [null, {"kind": "file", "mode": 420, "content": "4ae7c3b6ac0beff671efa8cf57386151c06e58ca53a78d83f36107316cec125f", "size": 12, "stamp": "2270501:1798350326601229937:12"}]}');
CREATE TABLE vault (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	hint TEXT NOT NULL, 
	hosts TEXT NOT NULL, 
	updated DOUBLE NOT NULL, 
	UNIQUE (name)
);
INSERT INTO "vault" VALUES(1,'token','gAAAAABrMKWYGZ2GY2rRbcqzLlFsT8JUI8i1PdRypGwN287OkCm3-fYsFZiCDSTxX23kUBBoxL58zCuaFIgyREMIyBMImDyvI_Vxnr-ilNrJU2oIf-vS1hI=','…0123','["api.example.org"]',1.79835023197675919533e+09);
CREATE TABLE vault_keys (
	id INTEGER NOT NULL, 
	place TEXT NOT NULL, 
	salt TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "vault_keys" VALUES(1,'environment','4f2ff905a25e591aeeb775ef16e1d5ef','gAAAAABrMKWYQgilW2bSzxUxW5gH48ifqwMeHMluW7rPniTMbx5wPSsX2cWYmeFVCH0my41Z4brGiKvSuTdGacUQRthsbTcNg5J_gECjcGGL_nVdnjP-4U5cOjZ8hExey0L7nyxSOGDp0Hgs7Ar6b3sxRlHCuHn6Bs-qCPj7lEiZqoble_ji0XJgMRNgzThTrzxikfndWr_1fph3MAgmJv7WwBQdPykWpA==');
CREATE TABLE web_readings (
	site TEXT NOT NULL, 
	location TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	reading TEXT NOT NULL, 
	PRIMARY KEY (site, location)
);
INSERT INTO "web_readings" VALUES('shelf','/tmp/example/work/shelf.json','7bcd581e1fde3ca4','{"address":{"location":"/tmp/example/work/shelf.json","server":"","tags":[],"paths":[]},"tools":[{"name":"listBooks","kind":"operation","description":"(GET /books)","effect":"read","method":"GET","url":"http://127.0.0.1:8123/books","schema":{"type":"object","properties":{},"additionalProperties":false},"fields":{},"plan":{"slots":{},"body":{},"accept":"application/json, */*;q=0.8","security":[],"defs":[]}}],"definitions":{}}');
CREATE TABLE widget_workspaces (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	widget_ids TEXT NOT NULL, 
	applied BOOLEAN NOT NULL, 
	UNIQUE (name)
);
CREATE TABLE widgets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	follows TEXT NOT NULL, 
	exposed BOOLEAN NOT NULL, 
	ordered BOOLEAN NOT NULL, 
	UNIQUE (name)
);
INSERT INTO "widgets" VALUES(1,'done','{"kind": "markdown", "props": {"title": "", "text": "Copied."}}','',0,0);
CREATE INDEX audit_by_tool ON audit (tool, time);
CREATE INDEX audit_by_session ON audit (session);
CREATE INDEX audit_by_grant ON audit (grant);
CREATE INDEX audit_by_ref ON audit (ref, kind, outcome);
CREATE INDEX events_by_session ON events (session, id);
CREATE INDEX events_by_ref ON events (ref);
CREATE INDEX grants_by_tool ON grants (tool);
CREATE INDEX tallies_by_key ON tallies ("key", until);
CREATE INDEX approvals_by_call ON approvals (call_hash);
CREATE INDEX macro_calls_by_session ON macro_calls (session, place);
CREATE INDEX macro_calls_by_trail ON macro_calls (trail);
CREATE INDEX memory_nodes_by_kind ON memory_nodes (kind, id);
CREATE INDEX memory_nodes_by_thread ON memory_nodes (thread) WHERE thread IS NOT NULL;
CREATE INDEX memory_nodes_by_slot ON memory_nodes (slot) WHERE slot IS NOT NULL;
CREATE INDEX memory_nodes_by_time ON memory_nodes (time);
CREATE INDEX memory_nodes_by_session ON memory_nodes (session) WHERE session IS NOT NULL;
CREATE INDEX memory_nodes_by_event ON memory_nodes (event) WHERE event IS NOT NULL;
CREATE INDEX memory_edges_by_target ON memory_edges (target, kind, source);
CREATE INDEX memory_changes_by_session ON memory_changes (session) WHERE session IS NOT NULL;
CREATE INDEX spend_by_session ON spend (session);
CREATE INDEX recipe_runs_by_status ON recipe_runs (status);
CREATE INDEX recipe_exposures_by_run ON recipe_exposures (run);
CREATE INDEX undo_steps_by_workspace ON undo_steps (workspace, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('vault',1);
INSERT INTO "sqlite_sequence" VALUES('events',23);
INSERT INTO "sqlite_sequence" VALUES('undo_steps',4);
INSERT INTO "sqlite_sequence" VALUES('widgets',1);
INSERT INTO "sqlite_sequence" VALUES('memory_nodes',34);
INSERT INTO "sqlite_sequence" VALUES('memory_changes',77);
CREATE TABLE apps (
	name TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	app TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE script_runs (
	id TEXT NOT NULL, 
	app TEXT NOT NULL, 
	goal TEXT NOT NULL, 
	script TEXT NOT NULL, 
	variables TEXT NOT NULL, 
	status TEXT NOT NULL, 
	session TEXT NOT NULL, 
	started FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_script_runs_app ON script_runs (app);
COMMIT;
