-- What MySQL encrypted can be decrypted, in each mode and with each way to make a key.
CREATE TABLE cards (id INT PRIMARY KEY, number VARBINARY(64));
INSERT INTO cards VALUES (1, AES_ENCRYPT('4111 é', 'a secret of over sixteen bytes')), (2, 'x'), (3, '');
SELECT HEX(number), CAST(AES_DECRYPT(number, 'a secret of over sixteen bytes') AS CHAR) FROM cards;
--> 04920DA05351B2BA23D3E08039F8D097 | 4111 é
--> 78 | NULL
-->  | NULL
SELECT HEX(AES_ENCRYPT('', '')), AES_ENCRYPT(NULL, 'k'), AES_DECRYPT(AES_ENCRYPT('a', 'k'), 'other');
--> 0143DB63EE66B0CDFF9F69917680151E | NULL | NULL
SELECT HEX(AES_ENCRYPT('a', 'k', '', 'hkdf')), HEX(AES_ENCRYPT('a', 'k', '', 'hkdf', 'salt', 'info'));
--> 4AD35547E96792A09831B78BEDB8A04A | 8BFE4906D664D96E255B4BC1DE141FB5
SELECT HEX(AES_ENCRYPT('a', 'k', '', 'pbkdf2_hmac')), HEX(AES_ENCRYPT('a', 'k', '', 'pbkdf2_hmac', 's', 2000));
--> 10090AEFD35FD2D3C3ED81AC913132E7 | 24263731B48F58104B679DEC1D2CA03F
SELECT AES_ENCRYPT('a', 'k', '', 'md5');
--> error 3235
SELECT AES_ENCRYPT('a', 'k', '', 'pbkdf2_hmac', 's', 5);
--> error 3236
SET block_encryption_mode = 'aes-256-cbc', @vector = 'seventeen letters';
SELECT HEX(AES_ENCRYPT('a', 'k', @vector)), AES_DECRYPT(AES_ENCRYPT('a', 'k', @vector), 'k', @vector);
--> C65480E6E9AE58AD4B43BE421EFEEF72 | 0x61
SELECT AES_ENCRYPT('a', 'k');
--> error 1582
SELECT AES_ENCRYPT('a', 'k', 'short');
--> error 1882
SET block_encryption_mode = 'aes-192-cfb8';
SELECT HEX(AES_ENCRYPT('abc', 'k', @vector)), AES_DECRYPT(AES_ENCRYPT('abc', 'k', @vector), 'k', @vector);
--> FFF003 | 0x616263
SET block_encryption_mode = 'aes-128-cfb128';
SELECT HEX(AES_ENCRYPT(REPEAT('a', 17), 'k', @vector));
--> 46D667F581D46CE1A3DA47D2A3D56A3975
SET block_encryption_mode = 'AES-128-OFB';
SELECT HEX(AES_ENCRYPT(REPEAT('a', 17), 'k', @vector));
--> 46D667F581D46CE1A3DA47D2A3D56A3906
SET block_encryption_mode = 'des';
--> error 1231
